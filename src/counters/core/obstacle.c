#include "counters/core/obstacle.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counters/core/setting.h"

#define SET_PARANOID(level) "sudo sysctl kernel.perf_event_paranoid=" #level

enum {
    SECCOMP_FILTER = 2,
    CAPABILITY_PERFMON = 38, /* older headers lack it */
};

/* Capabilities in any other user namespace do not count for perf_event_open. */
static bool in_host_namespace(const char *root)
{
    char map[64];

    return !setting_text(map, sizeof map, root, "/proc/self/uid_map") || strstr(map, "4294967295");
}

void permissions_read(struct permissions *permissions, const char *root)
{
    static const struct event basic = {.attr = {.size = sizeof basic.attr,
                                                .type = PERF_TYPE_SOFTWARE,
                                                .config = PERF_COUNT_SW_DUMMY,
                                                .exclude_kernel = 1,
                                                .exclude_hv = 1}};
    char status[4096];

    setting_text(status, sizeof status, root, "/proc/self/status");
    long capabilities = in_host_namespace(root) ? setting_field(status, "CapEff:", 16, 0) : 0;
    *permissions = (struct permissions){
        .paranoid =
            (int)setting_number(PARANOID_UNKNOWN, root, "/proc/sys/kernel/perf_event_paranoid"),
        .perfmon = capabilities >> CAPABILITY_PERFMON & 1,
        .sys_admin = capabilities >> CAP_SYS_ADMIN & 1,
        .seccomp = setting_field(status, "Seccomp:", 10, 0) == SECCOMP_FILTER,
        .nmi_watchdog = setting_number(0, root, "/proc/sys/kernel/nmi_watchdog") != 0,
        .basic_error = -counter_probe(&basic),
    };
}

__attribute__((format(printf, 3, 4))) static struct obstacle
obstacle(enum obstacle_kind kind, const char *fix, const char *cause_format, ...)
{
    struct obstacle found = {.kind = kind};
    va_list arguments;

    va_start(arguments, cause_format);
    vsnprintf(found.cause, sizeof found.cause, cause_format, arguments);
    va_end(arguments);
    snprintf(found.fix, sizeof found.fix, "%s", fix);
    return found;
}

static struct obstacle no_pmu(const struct machine *machine)
{
    if (machine->id.virtual_machine)
        return obstacle(OBSTACLE_NO_PMU,
                        "use tare count for exact counts, or have the host pass its PMU through "
                        "(QEMU: -cpu host,pmu=on)",
                        "this virtual machine has no PMU (hardware counters)");
    return obstacle(OBSTACLE_NO_PMU,
                    "use tare count for exact counts, or see why in: sudo dmesg | grep -i pmu",
                    "the kernel shows no PMU (hardware counters)");
}

static struct obstacle all_refused(const struct permissions *permissions)
{
    int error = permissions->basic_error;

    if (error == EACCES && permissions->paranoid > 2 && !permissions->sys_admin)
        return obstacle(OBSTACLE_PARANOID, SET_PARANOID(2),
                        "kernel.perf_event_paranoid is %d, which refuses every counter to "
                        "ordinary users",
                        permissions->paranoid);
    if (permissions->seccomp)
        return obstacle(OBSTACLE_SECCOMP,
                        "allow the call in the container (docker run --cap-add PERFMON), or use "
                        "tare count",
                        "a seccomp filter refuses perf_event_open");
    if (error == ENOSYS)
        return obstacle(OBSTACLE_NO_PERF_EVENTS,
                        "use tare count, or a kernel built with CONFIG_PERF_EVENTS",
                        "this kernel has no perf_event_open");
    return obstacle(OBSTACLE_OTHER, "look for a security module's denial in: sudo dmesg",
                    "perf_event_open refuses every event (%s)", strerror(error));
}

static struct obstacle denied(const struct permissions *permissions, const struct event *event,
                              const struct group *group, int error)
{
    int level = permissions->paranoid;
    bool privileged = permissions->perfmon || permissions->sys_admin;

    if (!privileged && level > 0 && group && group->thread == -1)
        return obstacle(OBSTACLE_PARANOID, SET_PARANOID(0),
                        "kernel.perf_event_paranoid is %d, which forbids counting a whole socket",
                        level);
    if (!privileged && level > 1 && !event->attr.exclude_kernel)
        return obstacle(
            OBSTACLE_PARANOID,
            event->hardware ? "add :u to the event, or " SET_PARANOID(1) : SET_PARANOID(1),
            "kernel.perf_event_paranoid is %d, which allows counting in user mode only", level);
    if (!privileged && group && group->thread > 0)
        return obstacle(OBSTACLE_OTHER_USER, "run tare as its owner, or with sudo",
                        "the process is another user's, or may not be traced");
    return obstacle(OBSTACLE_OTHER, "see: tare doctor", "the kernel denies this event (%s)",
                    strerror(error));
}

static struct obstacle no_code(const struct machine *machine)
{
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (!machine->pmus[i].model)
            return obstacle(OBSTACLE_NO_SUCH_EVENT,
                            "give the vendor's name for it, or a raw code such as r01c4",
                            "tare has no table for this processor (%s family %#x, model %#x), "
                            "and does not guess",
                            machine->id.vendor, machine->id.family, machine->id.model);
    return obstacle(OBSTACLE_NO_SUCH_EVENT, "see what it has in: tare events",
                    "%s has no such event",
                    machine->pmu_count == 1 ? machine->pmus[0].model->title
                                            : "one of this processor's kinds of core");
}

static struct obstacle never_ran(const struct permissions *permissions)
{
    if (permissions->nmi_watchdog)
        return obstacle(OBSTACLE_NEVER_RAN,
                        "count fewer events together, or sudo sysctl kernel.nmi_watchdog=0",
                        "it opened but never got a counter, and the NMI watchdog holds one");
    return obstacle(OBSTACLE_NEVER_RAN,
                    "count fewer events, run for longer, or stop other profilers",
                    "it opened but never got a counter");
}

static bool is_shortage(int error)
{
    return error == EMFILE || error == ENFILE;
}

struct obstacle obstacle_find(const struct machine *machine, const struct permissions *permissions,
                              const struct event *event, const struct group *group, int error)
{
    error = abs(error);
    if (is_shortage(error))
        return obstacle(OBSTACLE_LIMIT, "raise ulimit -n, or count fewer events",
                        "too many files are open: each event takes one for each thread");
    if (permissions->basic_error && !is_shortage(permissions->basic_error)) {
        struct obstacle refusal = all_refused(permissions);
        if (!event->hardware || machine->has_pmu)
            return refusal;
        /* Lifting the refusal would not help, so the fix is the one for no PMU. */
        struct obstacle absence = no_pmu(machine);
        return obstacle(OBSTACLE_NO_PMU, absence.fix, "%s, and %s", absence.cause, refusal.cause);
    }
    if (event->hardware && !machine->has_pmu)
        return no_pmu(machine);
    switch (error) {
    case EACCES:
    case EPERM:
        return denied(permissions, event, group, error);
    case EOPNOTSUPP:
        return no_code(machine);
    case ENODATA:
        return never_ran(permissions);
    case EXDEV:
        return obstacle(OBSTACLE_NO_SUCH_EVENT, "count it with tare stat",
                        "it counts a whole socket, not a thread");
    case ENOENT:
    case ENODEV:
    case ENXIO:
    case EINVAL:
        return obstacle(OBSTACLE_NO_SUCH_EVENT, "see what opens here in: tare events",
                        "the kernel does not offer this event on this %s (%s)",
                        machine->id.virtual_machine ? "virtual machine" : "processor",
                        strerror(error));
    case EBUSY:
        return obstacle(OBSTACLE_LIMIT, "stop the other profiler",
                        "another program has the PMU to itself");
    default:
        return obstacle(OBSTACLE_OTHER, "see: tare doctor", "perf_event_open failed (%s)",
                        strerror(error));
    }
}

char *obstacle_text(char *text, size_t size, const struct machine *machine,
                    const struct event *event, int error)
{
    struct permissions permissions;

    permissions_read(&permissions, machine->root);
    struct obstacle found = obstacle_find(machine, &permissions, event, NULL, error);
    snprintf(text, size, "%s; %s", found.cause, found.fix);
    return text;
}
