#include "arch/aarch64/exclusive.h"

#include <string.h>
#include <sys/param.h>

#define ZERO_REGISTER 31
#define CONDITION_FLAGS 0xf0000000
#define MOST_BREAKPOINTS 16
#define BREAK_IN_USER_MODE (0xf << 5 | 2 << 1 | 1) /* on four bytes; at level 0; enabled */

/* An interrupt or a first write to the page fails a replay, and counts should not depend on it. */
#define MOST_REPLAYS 4

/* The kernel's user_hwdebug_state, whose header clashes with libc's. */
struct breakpoints {
    uint32_t info, padding;
    struct {
        uint64_t address;
        uint32_t control, padding;
    } slots[MOST_BREAKPOINTS];
};

static void take_snapshot(struct snapshot *snapshot, pid_t tid,
                          const struct user_regs_struct *registers)
{
    uint32_t used; /* SVE's set begins with its own size */

    snapshot->general = *registers;
    if (registers_get(tid, NT_ARM_SVE, snapshot->vectors, sizeof snapshot->vectors)) {
        memcpy(&used, snapshot->vectors, sizeof used);
        snapshot->vector_set = NT_ARM_SVE;
        snapshot->vector_size = MIN(used, sizeof snapshot->vectors);
    } else {
        snapshot->vector_set = NT_FPREGSET;
        snapshot->vector_size =
            registers_get(tid, NT_FPREGSET, snapshot->vectors, sizeof snapshot->vectors);
    }
}

static void go_back(const struct snapshot *snapshot, pid_t tid)
{
    registers_set(tid, NT_PRSTATUS, &snapshot->general, sizeof snapshot->general);
    registers_set(tid, snapshot->vector_set, snapshot->vectors, snapshot->vector_size);
}

/* Built from the registers after the load, since a system call's stop shows a false x7. */
static void open_pass(struct exclusive *pass, pid_t tid, uint32_t load,
                      const struct user_regs_struct *before, const struct user_regs_struct *after)
{
    uint32_t base = arm64_bits(load, 9, 5);

    take_snapshot(&pass->at_load, tid, after);
    pass->at_load.general.pc = before->pc;
    if (base != ZERO_REGISTER &&
        (base == arm64_bits(load, 4, 0) || base == arm64_bits(load, 14, 10)))
        pass->at_load.general.regs[base] = before->regs[base];
    pass->open = true;
    pass->obstacle = NULL;
    pass->path_length = pass->fork_count = pass->replays = 0;
}

static const char *obstacle_in(const struct exclusive *pass,
                               const struct arm64_instruction *instruction)
{
    if (instruction->store || instruction->role == ARM64_SYSTEM_WRITE)
        return "an exclusive load and store with another write between them";
    if (instruction->ending != ENDS_FALLING && !instruction->distance_bits)
        return "an exclusive load and store with an indirect branch between them";
    if (pass->path_length == EXCLUSIVE_LONGEST_PASS - 1)
        return "an exclusive load and store that are too far apart";
    return NULL;
}

void exclusive_note(struct exclusive *pass, pid_t tid, uint32_t word,
                    const struct user_regs_struct *before, const struct user_regs_struct *after)
{
    struct arm64_instruction instruction = arm64_decode(word);
    uint64_t next = before->pc + ARM64_SIZE;

    if (instruction.role == ARM64_LOAD_EXCLUSIVE)
        open_pass(pass, tid, word, before, after);
    if (instruction.role == ARM64_STORE_EXCLUSIVE || instruction.role == ARM64_CLEAR_EXCLUSIVE)
        pass->open = false;
    if (!pass->open || pass->obstacle)
        return;
    pass->obstacle = obstacle_in(pass, &instruction);
    if (pass->obstacle)
        return;
    pass->path[pass->path_length++] = before->pc;
    if (instruction.ending == ENDS_CONDITIONAL)
        pass->forks[pass->fork_count++] =
            after->pc == next ? before->pc + (uint64_t)instruction.distance : next;
}

static bool holds(const uint64_t *addresses, unsigned count, uint64_t address)
{
    while (count--)
        if (addresses[count] == address)
            return true;
    return false;
}

/* Returns how many there are, or 0 if the end itself cannot have one. */
static unsigned place_breakpoints(struct exclusive *pass, uint64_t store, uint64_t *addresses)
{
    uint64_t end = store + ARM64_SIZE;
    unsigned count = 0;

    if (holds(pass->path, pass->path_length, end))
        return 0;
    addresses[count++] = end;
    pass->unguarded = false;
    for (unsigned i = 0; i < pass->fork_count; i++) {
        uint64_t fork = pass->forks[i];

        if (fork == store || fork == end || holds(pass->path, pass->path_length, fork))
            pass->unguarded = true;
        else if (!holds(addresses, count, fork))
            addresses[count++] = fork;
    }
    return count;
}

/* With no addresses, turns that many off. */
static bool set_breakpoints(pid_t tid, const uint64_t *addresses, unsigned count)
{
    struct breakpoints state = {0};
    size_t size = offsetof(struct breakpoints, slots) + count * sizeof *state.slots;

    if (!count || count > MOST_BREAKPOINTS)
        return false;
    for (unsigned i = 0; addresses && i < count; i++) {
        state.slots[i].address = addresses[i];
        state.slots[i].control = BREAK_IN_USER_MODE;
    }
    return registers_set(tid, NT_ARM_HW_BREAK, &state, size) == size;
}

bool exclusive_begin_replay(struct exclusive *pass, pid_t tid,
                            const struct user_regs_struct *registers)
{
    uint64_t addresses[EXCLUSIVE_LONGEST_PASS];

    if (!pass->open || pass->obstacle || pass->replays++ >= MOST_REPLAYS)
        return false;
    unsigned count = place_breakpoints(pass, registers->pc, addresses);
    if (!set_breakpoints(tid, addresses, count)) {
        set_breakpoints(tid, NULL, MIN(count, MOST_BREAKPOINTS));
        pass->obstacle = "an exclusive load and store that need more hardware breakpoints than "
                         "this machine has free";
        return false;
    }
    pass->breakpoints = count;
    take_snapshot(&pass->at_store, tid, registers);
    go_back(&pass->at_load, tid);
    return true;
}

static bool ends_as_stepped(const struct user_regs_struct *stepped,
                            const struct user_regs_struct *replayed, uint32_t status)
{
    for (uint32_t i = 0; i < ZERO_REGISTER; i++)
        if (i != status && stepped->regs[i] != replayed->regs[i])
            return false;
    return !((stepped->pstate ^ replayed->pstate) & CONDITION_FLAGS);
}

enum replay_result exclusive_end_replay(struct exclusive *pass, pid_t tid, uint32_t store,
                                        struct user_regs_struct *registers)
{
    const struct user_regs_struct *stepped = &pass->at_store.general;
    uint32_t status = arm64_bits(store, 20, 16);

    set_breakpoints(tid, NULL, pass->breakpoints);
    pass->breakpoints = 0;
    if (registers->pc != stepped->pc + ARM64_SIZE ||
        (status != ZERO_REGISTER && registers->regs[status])) {
        go_back(&pass->at_store, tid);
        *registers = *stepped;
        return REPLAY_UNDONE;
    }
    pass->open = false;
    return !pass->unguarded || ends_as_stepped(stepped, registers, status) ? REPLAY_STORED
                                                                           : REPLAY_STORED_SOMEHOW;
}
