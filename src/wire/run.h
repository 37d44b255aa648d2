/* The unit of counting: a straight run of instructions. The engine and the stepper both make them.
 */
#ifndef TARE_WIRE_RUN_H
#define TARE_WIRE_RUN_H

/* How a run's last instruction passes control on. Stored in profiles: only append. */
enum run_ending {
    ENDS_FALLING,     /* no branch; system calls end this way too */
    ENDS_CONDITIONAL, /* jcc, loop, jrcxz */
    ENDS_JUMP,
    ENDS_CALL,
    ENDS_INDIRECT_JUMP,
    ENDS_INDIRECT_CALL,
    ENDS_RETURN,
};

#endif
