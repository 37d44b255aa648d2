/* Steps under the trap flag, and hides it from the program. */
#include "arch/step.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <unistd.h>

#include "base/alloc.h"
#include "x86/instruction.h"

#define TRAP_FLAG 0x100
#define LONG_MODE_CS 0x33

enum quirk {
    PLAIN,
    REPEATS_BY_RCX,
    REPEATS_BY_ECX,
    PUSHES_FLAGS,
    POPS_FLAGS,
};

struct step_cpu {
    pid_t tid;
    int memory_fd;
    struct user_regs_struct before, now; /* at the last two stops */
};

static enum quirk quirk_of(const ZydisDecodedInstruction *decoded, bool rep)
{
    if (rep)
        return decoded->address_width == 32 ? REPEATS_BY_ECX : REPEATS_BY_RCX;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_PUSHF || decoded->mnemonic == ZYDIS_MNEMONIC_PUSHFQ)
        return PUSHES_FLAGS;
    return decoded->mnemonic == ZYDIS_MNEMONIC_POPFQ ? POPS_FLAGS : PLAIN;
}

static bool is_system_call(const ZydisDecodedInstruction *decoded)
{
    return decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
           (decoded->mnemonic == ZYDIS_MNEMONIC_INT && decoded->raw.imm[0].value.u == 0x80);
}

static void describe_branch(struct step_instruction *instruction, uint64_t next,
                            const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        instruction->target = next + operand->imm.value.u;
    else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP)
        instruction->slot = next + (uint64_t)operand->mem.disp.value;
}

bool step_decode(int memory_fd, uint64_t address, struct step_instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint8_t code[STEP_LONGEST_INSTRUCTION];
    ssize_t size = pread(memory_fd, code, sizeof code, (off_t)address);

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (size <= 0 ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, (size_t)size, &decoded, operands)))
        return false;

    struct x86_cost cost = x86_cost(&decoded, operands);
    *instruction = (struct step_instruction){.size = decoded.length,
                                             .ending = cost.ending,
                                             .load = cost.load,
                                             .store = cost.store,
                                             .system_call = is_system_call(&decoded),
                                             .quirk = quirk_of(&decoded, cost.rep)};
    /* After popf the kernel would take our trap flag for the program's, unless stepping pauses. */
    instruction->pause_after = instruction->quirk == POPS_FLAGS;
    memcpy(instruction->code, code, decoded.length);
    if (cost.ending != ENDS_FALLING && cost.ending != ENDS_RETURN)
        describe_branch(instruction, address + decoded.length, &operands[0]);
    return true;
}

struct step_cpu *step_cpu_new(pid_t tid, int memory_fd)
{
    struct step_cpu *cpu = xcalloc(1, sizeof *cpu);

    cpu->tid = tid;
    cpu->memory_fd = memory_fd;
    return cpu;
}

bool step_cpu_locate(struct step_cpu *cpu, bool leaving_call, struct step_position *position)
{
    (void)leaving_call; /* orig_rax tells, at any stop */
    cpu->before = cpu->now;
    if (ptrace(PTRACE_GETREGS, cpu->tid, 0, &cpu->now) != 0)
        return false;
    *position = (struct step_position){
        .address = cpu->now.rip,
        .call = cpu->now.orig_rax,
        .call_error = (int64_t)cpu->now.orig_rax >= 0 ? step_call_error(cpu->now.rax) : 0,
        .is_32_bit = cpu->now.cs != LONG_MODE_CS};
    return true;
}

const char *step_cpu_start(struct step_cpu *cpu, const struct step_instruction *instruction)
{
    (void)instruction;
    ptrace(PTRACE_SINGLESTEP, cpu->tid, 0, 0);
    return NULL;
}

static void hide_pushed_trap_flag(const struct step_cpu *cpu)
{
    off_t address = (off_t)cpu->now.rsp;
    uint16_t flags;

    if (pread(cpu->memory_fd, &flags, sizeof flags, address) != sizeof flags)
        return;
    flags &= (uint16_t)~TRAP_FLAG;
    (void)!pwrite(cpu->memory_fd, &flags, sizeof flags, address);
}

/* The processor traps after each repeat of a string instruction, and stays on it till the last. A
 * fault leaves rip where it was; a trap such as int3's does not. */
bool step_cpu_finish(struct step_cpu *cpu, const struct step_instruction *instruction,
                     int trap_code, struct step_position *position, struct step_outcome *outcome,
                     struct error *error)
{
    enum quirk quirk = instruction ? instruction->quirk : PLAIN;
    bool rep = quirk == REPEATS_BY_RCX || quirk == REPEATS_BY_ECX;
    uint64_t repeats = rep ? cpu->before.rcx - cpu->now.rcx : 0;

    *outcome = (struct step_outcome){
        .repeats = quirk == REPEATS_BY_ECX ? (uint32_t)repeats : repeats,
        .retired = position->address != cpu->before.rip || (trap_code == TRAP_TRACE && !rep),
        .our_trap = trap_code == TRAP_TRACE};
    if (quirk == PUSHES_FLAGS && outcome->retired)
        hide_pushed_trap_flag(cpu);
    if (quirk == POPS_FLAGS && cpu->now.eflags & TRAP_FLAG)
        return fail(error, "--step cannot count a program that sets the trap flag itself");
    return true;
}
