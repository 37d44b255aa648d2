#include "collect/usage.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "counters/core/setting.h"

enum {
    KIB = 1024
};

const char *usage_name(enum usage_item item)
{
    static const char *const names[USAGE_NONE] = {
        "seconds",     "cpu_seconds",   "user_seconds", "system_seconds", "context_switches",
        "page_faults", "max_rss_bytes", "minor_faults", "major_faults"};
    return names[item];
}

enum usage_item usage_named(const char *name)
{
    enum usage_item item = 0;

    while (item < USAGE_NONE && !catalog_same_name(usage_name(item), name))
        item++;
    return item;
}

struct figure usage_figure(const struct usage *from, const struct usage *to, enum usage_item item)
{
    double value = to->values[item] - (item == USAGE_MAX_RSS_BYTES ? 0 : from->values[item]);

    return item <= USAGE_SYSTEM_SECONDS ? figure_real(value, SOURCE_CLOCK)
                                        : figure_count((uint64_t)value, SOURCE_KERNEL);
}

static void raise_to(struct usage *usage, enum usage_item item, double value)
{
    if (value > usage->values[item])
        usage->values[item] = value;
}

static void note_faults(struct usage *usage, double minor, double major)
{
    raise_to(usage, USAGE_MINOR_FAULTS, minor);
    raise_to(usage, USAGE_MAJOR_FAULTS, major);
    raise_to(usage, USAGE_PAGE_FAULTS, minor + major);
}

static void note_times(struct usage *usage, double user, double system)
{
    raise_to(usage, USAGE_USER_SECONDS, user);
    raise_to(usage, USAGE_SYSTEM_SECONDS, system);
    raise_to(usage, USAGE_CPU_SECONDS, user + system);
}

bool usage_of_ended(struct usage *usage, pid_t child)
{
    siginfo_t ending = {0};
    struct rusage used = {0};

    /* Unlike wait4, the bare system call can leave the child for its owner to reap. */
    if (syscall(SYS_waitid, P_PID, child, &ending, WEXITED | WNOHANG | WNOWAIT, &used) == 0 &&
        ending.si_pid != child)
        return false;
    note_times(usage, (double)used.ru_utime.tv_sec + (double)used.ru_utime.tv_usec / 1e6,
               (double)used.ru_stime.tv_sec + (double)used.ru_stime.tv_usec / 1e6);
    note_faults(usage, (double)used.ru_minflt, (double)used.ru_majflt);
    raise_to(usage, USAGE_CONTEXT_SWITCHES, (double)(used.ru_nvcsw + used.ru_nivcsw));
    raise_to(usage, USAGE_MAX_RSS_BYTES, (double)used.ru_maxrss * KIB);
    return true;
}

static double switches_of(const struct sample_target *target)
{
    tid_array threads = target_threads(target);
    char status[8192];
    long switches = 0;

    array_each (thread, &threads) {
        setting_text(status, sizeof status, "", "/proc/%d/task/%d/status", target->pid, *thread);
        switches += setting_field(status, "voluntary_ctxt_switches:", 10, 0) +
                    setting_field(status, "nonvoluntary_ctxt_switches:", 10, 0);
    }
    array_free(&threads);
    return (double)switches;
}

void usage_of_running(struct usage *usage, const struct sample_target *target, bool switches)
{
    double tick = 1 / (double)sysconf(_SC_CLK_TCK);
    double minor[2], major[2], user[2], system[2]; /* its own, then its ended children's */
    char text[8192];
    clockid_t clock;

    setting_text(text, sizeof text, "", "/proc/%d/stat", target->pid);
    const char *fields = strrchr(text, ')');
    if (!fields ||
        sscanf(fields, ") %*s %*s %*s %*s %*s %*s %*s %lf %lf %lf %lf %lf %lf %lf %lf", &minor[0],
               &minor[1], &major[0], &major[1], &user[0], &system[0], &user[1], &system[1]) != 8)
        return;
    note_faults(usage, minor[0] + minor[1], major[0] + major[1]);
    note_times(usage, (user[0] + user[1]) * tick, (system[0] + system[1]) * tick);
    /* Finer than ticks. */
    if (clock_getcpuclockid(target->pid, &clock) == 0)
        raise_to(usage, USAGE_CPU_SECONDS,
                 (double)clock_ns(clock) / NS_PER_SECOND + (user[1] + system[1]) * tick);
    setting_text(text, sizeof text, "", "/proc/%d/status", target->pid);
    raise_to(usage, USAGE_MAX_RSS_BYTES, (double)setting_field(text, "VmHWM:", 10, 0) * KIB);
    if (switches)
        raise_to(usage, USAGE_CONTEXT_SWITCHES, switches_of(target));
}
