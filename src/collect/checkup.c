#include "collect/checkup.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "collect/count.h"
#include "counters/core/page.h"
#include "counters/core/setting.h"
#include "counters/set.h"
#include "counters/vendor.h"

static void work(void)
{
    static int shared;

    for (int pass = 0; pass < CHECKUP_LOOP_PASSES; pass++)
        __asm__ volatile("");
    __atomic_fetch_add(&shared, 1, __ATOMIC_SEQ_CST);
}

static void try_user_read(struct checkup *checkup, int fd)
{
    counter_page *page = page_map(fd);
    struct reading reading;

    checkup->page_error = page ? 0 : errno;
    checkup->user_reads |= page && page_read(page, &reading);
    page_unmap(page);
}

/* On every kind of core at once, since the thread may be on any of them. */
static struct trial try_event(struct checkup *checkup, const char *name, unsigned flags)
{
    struct group groups[MACHINE_MOST_PMUS];
    struct trial trial = {0};
    size_t opened = 0;

    for (; opened < checkup->machine.pmu_count && !trial.error; opened++) {
        groups[opened] = GROUP_OF_THREAD(0, flags);
        trial.error = -event_lookup(&checkup->machine, opened, name, &trial.event);
        if (!trial.error)
            trial.error = -group_add(&groups[opened], &trial.event);
    }
    work();
    for (size_t i = 0; i < opened; i++) {
        struct reading reading = {0};
        if (!trial.error && flags & GROUP_USER_READS)
            try_user_read(checkup, groups[i].fds[0]);
        if (!trial.error)
            trial.error = -group_read(&groups[i], &reading);
        trial.reading = reading_across_cores(trial.reading, reading);
        group_close(&groups[i]);
    }
    return trial;
}

static void try_uncore(struct checkup *checkup)
{
    static const char *const names[] = {"controller_reads", "controller_transfers", "fabric_reads"};
    struct counter_set set = {.machine = &checkup->machine};
    struct error error;
    size_t index;

    for (size_t i = 0; i < LENGTH(names); i++)
        set_add(&set, (struct listed_event){.text = names[i]}, &index, &error);
    set_open(&set, NULL, 0, false);
    array_each (event, &set.events)
        if (event == set.events.items || event->resolved.parts.count) {
            snprintf(checkup->uncore_missing, sizeof checkup->uncore_missing, "%s",
                     event->missing ? event->missing : "");
            if (!event->missing)
                break;
        }
    set_free(&set);
}

static int try_ptrace(void)
{
    int status;

    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0)
        _exit(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 ? 0 : errno);
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

static bool try_translator(struct error *error)
{
    char *const command[] = {"/bin/sh", "-c", ":", NULL};
    struct profile profile;

    profile_start(&profile, "count", command);
    bool works =
        count_translated(&(struct count_options){.command = command}, &profile, error) &&
        (profile.exit_status == 0 ||
         fail(error, "/bin/sh ended with status %d under the translator; use tare count --step",
              profile.exit_status));
    profile_free(&profile);
    return works;
}

void checkup_run(struct checkup *checkup)
{
    *checkup = (struct checkup){0};
    machine_detect(&checkup->machine);
    permissions_read(&checkup->permissions, "");
    checkup->instructions = try_event(checkup, "instructions", 0);
    checkup->cycles = try_event(checkup, "cycles", 0);
    checkup->kernel_mode = try_event(checkup, "context_switches", 0);
    checkup->speculative_locks = try_event(checkup, "speculative_locks", 0);
    try_event(checkup, "instructions", GROUP_USER_READS);
    checkup->user_access = setting_number(-1, "", "/proc/sys/kernel/perf_user_access");
    try_uncore(checkup);
    checkup->libpfm = vendor_available();
    checkup->ptrace_error = try_ptrace();
    checkup->ptrace_scope = setting_number(0, "", "/proc/sys/kernel/yama/ptrace_scope");
    checkup->translates = try_translator(&checkup->translator_error);
}
