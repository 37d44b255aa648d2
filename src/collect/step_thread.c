/* Ordinary instructions run under the trap flag. System calls and signal deliveries do not, since
 * the program would see the flag in r11, in a child, or in a signal's context. */
#include "collect/step_thread.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSTEM_CALL_STOP (SIGTRAP | 0x80)
#define TRAP_FLAG 0x100
#define TRAP_BIT (UINT64_C(1) << (SIGTRAP - 1))
#define LONG_MODE_CS 0x33

/* The kernel's own ERESTARTSYS to ERESTART_RESTARTBLOCK, which only a tracer sees. */
#define FIRST_RESTART_ERROR 512
#define LAST_RESTART_ERROR 516

static int system_call_error(const struct user_regs_struct *registers)
{
    int64_t result = (int64_t)registers->rax;

    return (int64_t)registers->orig_rax >= 0 && result < 0 && result > -4096 ? (int)-result : 0;
}

static bool will_restart(const struct user_regs_struct *registers)
{
    int error = system_call_error(registers);

    return error >= FIRST_RESTART_ERROR && error <= LAST_RESTART_ERROR;
}

static bool changes_mappings(uint64_t system_call)
{
    return system_call == SYS_mmap || system_call == SYS_munmap || system_call == SYS_mremap ||
           system_call == SYS_mprotect || system_call == SYS_pkey_mprotect ||
           system_call == SYS_shmat || system_call == SYS_shmdt;
}

static bool is_system_call(const struct step_site *site)
{
    return site->instruction.mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
           (site->instruction.mnemonic == ZYDIS_MNEMONIC_INT &&
            site->instruction.raw.imm[0].value.u == 0x80);
}

/* Returns whether that changed anything. */
static bool set_trap_blocked(const struct step_thread *thread, bool blocked)
{
    uint64_t mask = 0;

    ptrace(PTRACE_GETSIGMASK, thread->space.tid, sizeof mask, &mask);
    if (((mask & TRAP_BIT) != 0) == blocked)
        return false;
    mask ^= TRAP_BIT;
    ptrace(PTRACE_SETSIGMASK, thread->space.tid, sizeof mask, &mask);
    return true;
}

/* A step while SIGTRAP is blocked makes the kernel reset the program's handler for it. */
static void unblock_trap(struct step_thread *thread)
{
    /* After EINTR a signal may be due under a temporary mask, which setting ours would undo. */
    if (!thread->mask_unknown || system_call_error(&thread->registers) == EINTR)
        return;
    thread->trap_unblocked = set_trap_blocked(thread, false);
    thread->mask_unknown = false;
}

static void restore_mask(struct step_thread *thread)
{
    if (thread->trap_unblocked)
        set_trap_blocked(thread, true);
    thread->trap_unblocked = false;
    thread->mask_unknown = true;
}

/* Lazy binding fills a slot in after the jump through it, so each is read again a little later. */
static void reread_slots(struct step_thread *thread)
{
    for (unsigned i = 0; i < STEP_RECENT_SLOTS; i++) {
        if (thread->recent_slots[i])
            step_site_read_slot(thread->sites, &thread->space, thread->recent_slots[i]);
        thread->recent_slots[i] = NULL;
    }
}

static void note_slot_use(struct step_thread *thread, struct step_site *site)
{
    struct step_site **oldest = &thread->recent_slots[thread->slot_uses++ % STEP_RECENT_SLOTS];

    step_site_read_slot(thread->sites, &thread->space, site);
    if (*oldest)
        step_site_read_slot(thread->sites, &thread->space, *oldest);
    *oldest = site;
}

static void hide_pushed_trap_flag(const struct step_thread *thread)
{
    off_t address = (off_t)thread->registers.rsp;
    uint16_t flags;

    if (pread(thread->space.memory_fd, &flags, sizeof flags, address) != sizeof flags)
        return;
    flags &= (uint16_t)~TRAP_FLAG;
    (void)!pwrite(thread->space.memory_fd, &flags, sizeof flags, address);
}

static void retire(struct step_thread *thread, struct step_site *site)
{
    ZydisMnemonic mnemonic = site->instruction.mnemonic;

    thread->instructions++;
    site->run.count++;
    if (site->run.ending == ENDS_CONDITIONAL)
        site->run.taken += thread->registers.rip != site->run.address + site->run.size;
    if (site->run.slot)
        note_slot_use(thread, site);
    if (mnemonic == ZYDIS_MNEMONIC_PUSHF || mnemonic == ZYDIS_MNEMONIC_PUSHFQ)
        hide_pushed_trap_flag(thread);
}

/* The processor traps after each repeat of a string instruction, and stays on it till the last. A
 * fault leaves rip where it was; a trap such as int3's does not. */
static bool count_step(struct step_thread *thread, const struct user_regs_struct *before,
                       bool trapped, struct error *error)
{
    struct step_site *site = thread->site;
    bool moved = thread->registers.rip != before->rip;

    if (!site)
        return !trapped ||
               fail(error, "--step cannot decode the instruction at %#llx; count without it",
                    before->rip);
    if (site->rep) {
        uint64_t repeats = before->rcx - thread->registers.rcx;
        site->run.rep_iterations +=
            site->instruction.address_width == 32 ? (uint32_t)repeats : repeats;
    }
    if (moved || (trapped && !site->rep))
        retire(thread, site);
    if (site->instruction.mnemonic == ZYDIS_MNEMONIC_POPFQ && thread->registers.eflags & TRAP_FLAG)
        return fail(error, "--step cannot count a program that sets the trap flag itself");
    return true;
}

static void count_system_call(struct step_thread *thread)
{
    thread->in_system_call = !thread->in_system_call;
    if (changes_mappings(thread->registers.orig_rax) && !thread->in_system_call)
        thread->sites->generation++;
    if (!thread->in_system_call)
        return;
    reread_slots(thread);
    /* Counted on the way in, since exit and exec do not come back. */
    if (thread->site && !thread->restarting)
        retire(thread, thread->site);
}

static bool is_step_trap(const struct step_thread *thread)
{
    siginfo_t info = {0};

    ptrace(PTRACE_GETSIGINFO, thread->space.tid, 0, &info);
    return info.si_code == TRAP_TRACE;
}

int step_thread_stopped(struct step_thread *thread, int wait_status, struct error *error)
{
    struct user_regs_struct before = thread->registers;
    int number = wait_status >> 16 ? 0 : WSTOPSIG(wait_status);

    if (ptrace(PTRACE_GETREGS, thread->space.tid, 0, &thread->registers) != 0)
        return 0; /* killed meanwhile */
    if (thread->registers.cs != LONG_MODE_CS) {
        fail(error, "--step cannot follow 32-bit code; count without it");
        return -1;
    }
    if (number == SYSTEM_CALL_STOP) {
        count_system_call(thread);
        return 0;
    }
    if (!thread->stepping)
        return number;

    bool trapped = number == SIGTRAP && is_step_trap(thread);
    if (!count_step(thread, &before, trapped, error))
        return -1;
    return trapped ? 0 : number;
}

void step_thread_resume(struct step_thread *thread, int signal_number)
{
    pid_t tid = thread->space.tid;
    /* After popf the kernel would take our trap flag for the program's, unless stepping pauses. */
    bool pause = thread->site && thread->site->instruction.mnemonic == ZYDIS_MNEMONIC_POPFQ;

    thread->site = NULL;
    thread->stepping = false;
    thread->restarting = will_restart(&thread->registers);
    if (signal_number || pause) {
        reread_slots(thread);
        restore_mask(thread);
        /* Stop again before the next instruction, be that a handler's first or not. */
        ptrace(PTRACE_INTERRUPT, tid, 0, 0);
        ptrace(PTRACE_SYSCALL, tid, 0, signal_number);
        return;
    }
    if (!thread->in_system_call && !thread->restarting) {
        thread->site = step_site_at(thread->sites, &thread->space, thread->registers.rip);
        thread->stepping = !thread->site || !is_system_call(thread->site);
    }
    if (thread->stepping)
        unblock_trap(thread);
    else
        restore_mask(thread);
    ptrace(thread->stepping ? PTRACE_SINGLESTEP : PTRACE_SYSCALL, tid, 0, 0);
}

void step_thread_detach(struct step_thread *thread, int signal_number)
{
    restore_mask(thread);
    ptrace(PTRACE_DETACH, thread->space.tid, 0, signal_number);
}
