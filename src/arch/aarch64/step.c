#include "arch/step.h"

#include <signal.h>
#include <unistd.h>

#include "arch/aarch64/exclusive.h"
#include "base/alloc.h"

struct step_cpu {
    pid_t tid;
    struct user_regs_struct before, now; /* at the last two stops */
    uint64_t call_return;                /* where the last system call came back to */
    bool stepped;                        /* since the last stop */
    struct exclusive exclusive;
};

/* The slot of the PLT stub that ends with the jump at this address, or 0. */
static uint64_t slot_behind(int memory_fd, uint64_t address)
{
    uint8_t code[ARM64_LONGEST_SLOT_JUMP];

    for (size_t size = sizeof code - ARM64_SIZE; size <= sizeof code; size += ARM64_SIZE) {
        uint64_t start = address + ARM64_SIZE - size, slot;

        if (pread(memory_fd, code, size, (off_t)start) == (ssize_t)size &&
            arm64_slot_jump(code, size, start, &slot) == size)
            return slot;
    }
    return 0;
}

bool step_decode(int memory_fd, uint64_t address, struct step_instruction *instruction)
{
    *instruction = (struct step_instruction){.size = ARM64_SIZE};
    if (pread(memory_fd, instruction->code, ARM64_SIZE, (off_t)address) != ARM64_SIZE)
        return false;

    struct arm64_instruction decoded = arm64_decode(arm64_word(instruction->code));
    instruction->ending = decoded.ending;
    instruction->load = decoded.load;
    instruction->store = decoded.store;
    instruction->system_call = decoded.role == ARM64_SYSTEM_CALL;
    instruction->quirk = decoded.role;
    if (decoded.distance_bits)
        instruction->target = address + (uint64_t)decoded.distance;
    if (decoded.ending == ENDS_INDIRECT_JUMP)
        instruction->slot = slot_behind(memory_fd, address);
    return true;
}

struct step_cpu *step_cpu_new(pid_t tid, int memory_fd)
{
    struct step_cpu *cpu = xcalloc(1, sizeof *cpu);

    (void)memory_fd;
    cpu->tid = tid;
    return cpu;
}

/* Only a call's last stop shows its result. By a signal's, the kernel has set up any restart. */
static void follow_call(struct step_cpu *cpu, bool leaving_call, struct step_position *position)
{
    int number = -1; /* as it is after sigreturn, whose x0 is no result */
    bool rewound = step_will_restart(position) && cpu->now.pc == cpu->call_return - ARM64_SIZE;

    if (leaving_call) {
        registers_get(cpu->tid, NT_ARM_SYSTEM_CALL, &number, sizeof number);
        position->call = (uint64_t)number;
        position->call_error = number >= 0 ? step_call_error(cpu->now.regs[0]) : 0;
        cpu->call_return = cpu->now.pc;
    } else if (cpu->now.pc != cpu->call_return && !rewound) {
        position->call_error = 0;
    }
}

bool step_cpu_locate(struct step_cpu *cpu, bool leaving_call, struct step_position *position)
{
    cpu->before = cpu->now;
    size_t size = registers_get(cpu->tid, NT_PRSTATUS, &cpu->now, sizeof cpu->now);
    if (!size)
        return false;
    position->address = cpu->now.pc;
    position->is_32_bit = size != sizeof cpu->now;
    follow_call(cpu, leaving_call, position);
    /* A system call or a signal clears the monitor natively too. */
    cpu->exclusive.open &= cpu->stepped;
    cpu->stepped = false;
    return true;
}

const char *step_cpu_start(struct step_cpu *cpu, const struct step_instruction *instruction)
{
    struct exclusive *pass = &cpu->exclusive;
    bool stores = instruction && instruction->quirk == ARM64_STORE_EXCLUSIVE;
    bool replays = stores && exclusive_begin_replay(pass, cpu->tid, &cpu->now);

    if (stores && pass->open && pass->obstacle)
        return pass->obstacle;
    cpu->stepped = true;
    ptrace(replays ? PTRACE_CONT : PTRACE_SINGLESTEP, cpu->tid, 0, 0);
    return NULL;
}

/* A fault leaves pc where it was, and so does brk. */
bool step_cpu_finish(struct step_cpu *cpu, const struct step_instruction *instruction,
                     int trap_code, struct step_position *position, struct step_outcome *outcome,
                     struct error *error)
{
    uint32_t word = instruction ? arm64_word(instruction->code) : 0;

    (void)error;
    *outcome = (struct step_outcome){.our_trap = trap_code == TRAP_TRACE};
    if (cpu->exclusive.breakpoints) {
        enum replay_result result =
            exclusive_end_replay(&cpu->exclusive, cpu->tid, word, &cpu->now);

        position->address = cpu->now.pc;
        outcome->our_trap |= trap_code == TRAP_HWBKPT;
        outcome->retired = result != REPLAY_UNDONE;
        outcome->uncertain = result == REPLAY_STORED_SOMEHOW;
        return true;
    }
    outcome->retired = outcome->our_trap || cpu->now.pc != cpu->before.pc;
    if (outcome->retired)
        exclusive_note(&cpu->exclusive, cpu->tid, word, &cpu->before, &cpu->now);
    return true;
}
