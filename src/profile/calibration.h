/* What tare calibrate measures. It is about a machine and not a program, so it is not stored. */
#ifndef TARE_PROFILE_CALIBRATION_H
#define TARE_PROFILE_CALIBRATION_H

#include "profile/profile.h"

/* One run of a kernel whose count is known. */
struct trial {
    uint64_t expected, measured;
    double seconds, faults;
    double interrupts; /* of all kinds, on its processor; NaN if unknown */
};

struct counter_trials {
    const char *name;
    enum figure_source source;
    const char *missing; /* why there are no trials, and the fix; or NULL */
    ARRAY(struct trial) trials;
};

/* A way of counting, tried against a number that is known. */
struct known_check {
    const char *name;
    const char *what; /* is counted, and how */
    uint64_t expected;
    struct figure measured;
};

/* A clock's readings of the same work, done again and again. */
struct clock_noise {
    const char *name;
    struct figure seconds; /* the median, with the range that was observed */
};

/* Starts as {0}; its text lives in its arena. */
struct calibration {
    struct arena arena;
    struct figure timer_rate; /* interrupts a second on a busy processor */
    ARRAY(struct counter_trials) counters;
    ARRAY(struct known_check) checks;
    ARRAY(struct clock_noise) clocks;
    /* The user's program, counted both ways. Without one, `native` has no command. */
    struct profile exact, native;
    const char *why_not_exact; /* or NULL */
};

void calibration_free(struct calibration *calibration);

#endif
