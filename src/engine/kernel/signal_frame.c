/* The frame that a handler finds on its stack, laid out as the kernel lays it out. */
#include "engine/core/processor.h"
#include "engine/kernel/program_memory.h"
#include "engine/kernel/signals.h"
#include "engine/kernel/syscalls.h"
#include "engine/pin/pin.h"
#include "engine/translate/stacks.h"
#include "engine/translate/world.h"

#define LARGEST_VECTOR_STATE 16384U
#define FEATURES_LEGACY 3U
#define FEATURE_PKRU 0x200U
#define USER_SEGMENTS 0x002b000000000033 /* ss, fs, gs, cs */
#define CONTEXT_HAS_XSTATE 1U
#define CONTEXT_HAS_SS 6U
#define FLAGS_THAT_RETURN 0x40cd5U /* AC, OF, DF, SF, ZF, AF, PF, CF */

struct frame {
    uint64_t return_address;
    uint64_t flags, link;
    stack_t stack;
    mcontext_t machine;
    uint64_t blocked;
    siginfo_t info;
};

struct vector_state {
    _Alignas(64) uint8_t bytes[LARGEST_VECTOR_STATE];
};

/* Only a real frame tells how much vector state the kernel keeps for this thread. */
static void learn_vector_layout(struct thread *thread)
{
    if (!thread->xstate_size)
        thread_kick(thread);
}

static uint32_t vector_frame_size(const struct thread *thread)
{
    return thread->xstate_size + (thread->xstate_features ? (uint32_t)FP_XSTATE_MAGIC2_SIZE : 0);
}

static bool push_vector_state(const struct thread *thread, uint64_t address)
{
    struct vector_state state;
    const uint32_t end_mark = FP_XSTATE_MAGIC2;

    memset(&state, 0, vector_frame_size(thread));
    save_vector_state(&state, thread->xstate_features);
    if (thread->xstate_features) {
        *vector_state_layout(&state) = (struct _fpx_sw_bytes){FP_XSTATE_MAGIC1,
                                                              vector_frame_size(thread),
                                                              thread->xstate_features,
                                                              thread->xstate_size,
                                                              {0}};
        state.bytes[LEGACY_STATE_SIZE] |= FEATURES_LEGACY;
        memcpy(state.bytes + thread->xstate_size, &end_mark, sizeof end_mark);
    }
    return write_program(address, &state, vector_frame_size(thread));
}

static void clear_vector_state(const struct thread *thread)
{
    static const struct {
        _Alignas(64) struct _libc_fpstate legacy;
        uint8_t rest[LARGEST_VECTOR_STATE - LEGACY_STATE_SIZE];
    } initial = {.legacy = {.cwd = 0x37f, .mxcsr = 0x1f80}};

    restore_vector_state(&initial, thread->xstate_features & ~(uint64_t)FEATURE_PKRU);
}

static bool pop_vector_state(const struct thread *thread, uint64_t address)
{
    struct vector_state state;

    if (!address) {
        clear_vector_state(thread);
        return true;
    }
    if (!read_program(&state, address, LEGACY_STATE_SIZE))
        return false;
    if (!thread->xstate_features || vector_state_layout(&state)->magic1 != FP_XSTATE_MAGIC1) {
        clear_vector_state(thread);
        return restore_vector_state(&state, 0);
    }
    return read_program(&state, address,
                        smaller(vector_state_layout(&state)->xstate_size, thread->xstate_size)) &&
           restore_vector_state(&state, thread->xstate_features);
}

static struct frame frame_of(const struct thread *thread, const struct caught_signal *signal,
                             const struct action *action, uint64_t vector_address)
{
    struct frame frame = {
        .return_address = action->restorer,
        .flags = CONTEXT_HAS_SS | (thread->xstate_features ? CONTEXT_HAS_XSTATE : 0),
        .stack = thread->signal_stack,
        .machine.fpregs = (fpregset_t)vector_address,
        .blocked = thread->blocked,
        .info = signal->info,
    };
    greg_t *registers = frame.machine.gregs;

    if (pinned & PIN_PID)
        pid_disguise_sender(&frame.info);
    for (unsigned i = 0; i < LENGTH_OF(frame_register); i++)
        registers[frame_register[i]] = (greg_t)thread->registers[i];
    registers[REG_RIP] = (greg_t)thread->pc;
    registers[REG_EFL] = (greg_t)thread->flags;
    registers[REG_CSGSFS] = USER_SEGMENTS;
    registers[REG_ERR] = (greg_t)signal->error_code;
    registers[REG_TRAPNO] = (greg_t)signal->trap;
    registers[REG_OLDMASK] = (greg_t)thread->blocked;
    registers[REG_CR2] = (greg_t)signal->address;
    return frame;
}

bool push_frame(struct thread *thread, const struct caught_signal *signal,
                const struct action *action)
{
    const stack_t *stack = &thread->signal_stack;
    uint64_t sp = thread->registers[RSP] - RED_ZONE;
    bool on_signal_stack = is_on_signal_stack(thread, thread->registers[RSP]);
    uint64_t vector_address;
    struct frame frame;

    learn_vector_layout(thread);
    if ((action->flags & SA_ONSTACK) && stack->ss_size && !is_on_signal_stack(thread, sp)) {
        sp = (uint64_t)stack->ss_sp + stack->ss_size;
        on_signal_stack = true;
        stacks_enter_signal_stack(thread);
    }
    vector_address = align_down(sp - vector_frame_size(thread), 64);
    sp = align_down(vector_address - sizeof frame, 16) - 8;
    frame = frame_of(thread, signal, action, vector_address);
    if (!(action->flags & ACTION_HAS_RESTORER) ||
        (on_signal_stack && sp <= (uint64_t)stack->ss_sp) ||
        !push_vector_state(thread, vector_address) || !write_program(sp, &frame, sizeof frame))
        return false;
    clear_vector_state(thread);
    if (stack->ss_flags & STACK_AUTODISARM)
        thread->signal_stack = (stack_t){.ss_flags = SS_DISABLE};
    thread->registers[RAX] = 0;
    thread->registers[RDI] = (uint64_t)signal->info.si_signo;
    thread->registers[RSI] = sp + offsetof(struct frame, info);
    thread->registers[RDX] = sp + offsetof(struct frame, flags);
    thread->registers[RSP] = sp;
    thread->flags &= ~(uint64_t)FLAG_DIRECTION;
    thread->pc = action->handler;
    return true;
}

long handle_sigreturn(struct call *call)
{
    struct thread *thread = call->thread;
    struct frame frame;
    const greg_t *registers = frame.machine.gregs;

    learn_vector_layout(thread);
    if (!read_program(&frame, thread->registers[RSP] - 8, offsetof(struct frame, info))) {
        raise_fault(thread, SIGSEGV, SI_KERNEL, 0);
        return 0;
    }
    if (!set_blocked(thread, frame.blocked))
        return SYSCALL_NOT_MADE;
    if (registers[REG_EFL] & FLAG_TRAP)
        give_up("a signal handler of the program sets the trap flag, which the translator cannot "
                "follow");
    for (unsigned i = 0; i < LENGTH_OF(frame_register); i++)
        thread->registers[i] = (uint64_t)registers[frame_register[i]];
    thread->pc = (uint64_t)registers[REG_RIP];
    thread->flags ^= (thread->flags ^ (uint64_t)registers[REG_EFL]) & FLAGS_THAT_RETURN;
    set_signal_stack(thread, frame.stack);
    if (!pop_vector_state(thread, (uint64_t)frame.machine.fpregs))
        raise_fault(thread, SIGSEGV, SI_KERNEL, 0);
    return SYSCALL_REPLACED_STATE;
}
