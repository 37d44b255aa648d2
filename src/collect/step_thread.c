/* Ordinary instructions are single-stepped. System calls and signal deliveries are not, since on
 * x86-64 the program would see the trap flag in r11, in a child, or in a signal's context. */
#include "collect/step_thread.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define SYSTEM_CALL_STOP (SIGTRAP | 0x80)
#define TRAP_BIT (UINT64_C(1) << (SIGTRAP - 1))

static bool changes_mappings(uint64_t system_call)
{
    return system_call == SYS_mmap || system_call == SYS_munmap || system_call == SYS_mremap ||
           system_call == SYS_mprotect || system_call == SYS_pkey_mprotect ||
           system_call == SYS_shmat || system_call == SYS_shmdt;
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
    if (!thread->mask_unknown || thread->position.call_error == EINTR)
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

static void retire(struct step_thread *thread, struct step_site *site)
{
    thread->instructions++;
    site->run.count++;
    if (site->run.ending == ENDS_CONDITIONAL)
        site->run.taken += thread->position.address != site->run.address + site->run.size;
    if (site->run.slot)
        note_slot_use(thread, site);
}

static int trap_code(const struct step_thread *thread)
{
    siginfo_t info = {0};

    ptrace(PTRACE_GETSIGINFO, thread->space.tid, 0, &info);
    return info.si_code;
}

/* Returns as step_thread_stopped does. */
static int count_step(struct step_thread *thread, uint64_t from, int signal_number,
                      struct error *error)
{
    struct step_site *site = thread->site;
    struct step_outcome outcome;

    if (!step_cpu_finish(thread->cpu, site ? &site->instruction : NULL,
                         signal_number == SIGTRAP ? trap_code(thread) : 0, &thread->position,
                         &outcome, error))
        return -1;
    if (!site && outcome.our_trap) {
        fail(error, "--step cannot decode the instruction at %#" PRIx64 "; count without it", from);
        return -1;
    }
    if (site)
        site->run.rep_iterations += outcome.repeats;
    if (site && outcome.retired)
        retire(thread, site);
    thread->sites->uncertain |= outcome.uncertain;
    return outcome.our_trap ? 0 : signal_number;
}

static void count_system_call(struct step_thread *thread)
{
    thread->in_system_call = !thread->in_system_call;
    if (changes_mappings(thread->position.call) && !thread->in_system_call)
        thread->sites->generation++;
    if (!thread->in_system_call)
        return;
    reread_slots(thread);
    /* Counted on the way in, since exit and exec do not come back. */
    if (thread->site && !thread->restarting)
        retire(thread, thread->site);
}

int step_thread_stopped(struct step_thread *thread, int wait_status, struct error *error)
{
    uint64_t from = thread->position.address;
    int number = wait_status >> 16 ? 0 : WSTOPSIG(wait_status);
    bool leaving_call = number == SYSTEM_CALL_STOP && thread->in_system_call;

    if (!step_cpu_locate(thread->cpu, leaving_call, &thread->position))
        return 0; /* killed meanwhile */
    if (thread->position.is_32_bit) {
        fail(error, "--step cannot follow 32-bit code; count without it");
        return -1;
    }
    if (number == SYSTEM_CALL_STOP) {
        count_system_call(thread);
        return 0;
    }
    return thread->stepping ? count_step(thread, from, number, error) : number;
}

const char *step_thread_resume(struct step_thread *thread, int signal_number)
{
    pid_t tid = thread->space.tid;
    bool pause = thread->site && thread->site->instruction.pause_after;

    thread->site = NULL;
    thread->stepping = false;
    thread->restarting = step_will_restart(&thread->position);
    if (signal_number || pause) {
        reread_slots(thread);
        restore_mask(thread);
        /* Stop again before the next instruction, be that a handler's first or not. */
        ptrace(PTRACE_INTERRUPT, tid, 0, 0);
        ptrace(PTRACE_SYSCALL, tid, 0, signal_number);
        return NULL;
    }
    if (!thread->in_system_call && !thread->restarting) {
        thread->site = step_site_at(thread->sites, &thread->space, thread->position.address);
        thread->stepping = !thread->site || !thread->site->instruction.system_call;
    }
    if (thread->stepping) {
        unblock_trap(thread);
        return step_cpu_start(thread->cpu, thread->site ? &thread->site->instruction : NULL);
    }
    restore_mask(thread);
    ptrace(PTRACE_SYSCALL, tid, 0, 0);
    return NULL;
}

void step_thread_detach(struct step_thread *thread, int signal_number)
{
    restore_mask(thread);
    ptrace(PTRACE_DETACH, thread->space.tid, 0, signal_number);
}
