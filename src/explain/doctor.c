#include "explain/doctor.h"

#include <errno.h>
#include <string.h>

struct doctor {
    const struct checkup *checkup;
    struct arena *arena;
    bool counts; /* the PMU does */
};

static struct check fine(const char *detail)
{
    return (struct check){.ok = true, .detail = detail};
}

static struct check faulty(const char *detail, const char *fix)
{
    return (struct check){.detail = detail, .fix = fix};
}

/* From the "cause; fix" of a missing figure. */
static struct check faulty_from(const struct doctor *d, const char *text)
{
    size_t length = strcspn(text, ";");

    return faulty(arena_text(d->arena, text, length),
                  text[length] ? arena_strdup(d->arena, text + length + strspn(text + length, "; "))
                               : "mend that, and run tare doctor again");
}

static struct check obstructed(const struct doctor *d, const struct event *event, int error)
{
    struct obstacle found =
        obstacle_find(&d->checkup->machine, &d->checkup->permissions, event, NULL, error);

    return faulty(arena_strdup(d->arena, found.cause), arena_strdup(d->arena, found.fix));
}

static struct check check_trial(const struct doctor *d, const struct trial *trial)
{
    if (trial->error || reading_never_ran(trial->reading))
        return obstructed(d, &trial->event, trial->error ? trial->error : ENODATA);
    if (trial->reading.count)
        return fine(arena_printf(
            d->arena, "hardware counters work (PMU: %s%s)", d->checkup->machine.pmus[0].name,
            d->checkup->machine.pmu_count > 1 ? ", on a hybrid processor" : ""));
    return faulty(
        arena_printf(d->arena, "the %s counter opens but stays at 0 over a loop of %d passes",
                     trial->event.name, CHECKUP_LOOP_PASSES),
        d->checkup->machine.id.virtual_machine
            ? "have the host pass its PMU through (QEMU: -cpu host,pmu=on), or use tare count"
            : "look for firmware that holds the PMU in: sudo dmesg | grep -i pmu; or use "
              "tare count");
}

static struct check check_pmu(const struct doctor *d)
{
    struct check check = check_trial(d, &d->checkup->instructions);

    return check.ok ? check_trial(d, &d->checkup->cycles) : check;
}

static struct check check_translator(const struct doctor *d)
{
    return d->checkup->translates ? fine("tare count works, and needs no counters")
                                  : faulty_from(d, d->checkup->translator_error.message);
}

static struct check check_perf_events(const struct doctor *d)
{
    int error = d->checkup->permissions.basic_error;

    return error ? obstructed(d, &(struct event){0}, error) : fine("perf_event_open works");
}

static struct check check_paranoid(const struct doctor *d)
{
    static const char *const meanings[] = {
        "sets no limit",
        "allows whole sockets, and kernel mode",
        "allows your own processes, kernel mode included",
        "allows your own processes, in user mode",
        "refuses every counter to ordinary users",
    };
    const struct permissions *permissions = &d->checkup->permissions;
    int level = permissions->paranoid;

    if (level == PARANOID_UNKNOWN)
        return faulty("kernel.perf_event_paranoid cannot be read",
                      "mount /proc, and use a kernel built with CONFIG_PERF_EVENTS");
    bool lifted = permissions->sys_admin || (permissions->perfmon && level <= 2);
    /* Only some distributions' kernels give 3 a meaning; the others take it for 2. */
    bool refuses = level > 2 && (lifted || permissions->basic_error);
    const char *meaning = meanings[refuses ? 4 : level > 2 ? 3 : level < 0 ? 0 : level + 1];
    const char *detail =
        arena_printf(d->arena, "kernel.perf_event_paranoid is %d, which %s%s", level, meaning,
                     lifted && level >= 0 ? "; you are exempt" : "");
    return refuses && !lifted ? faulty(detail, "sudo sysctl kernel.perf_event_paranoid=2")
                              : fine(detail);
}

static struct check check_seccomp(const struct doctor *d)
{
    const struct permissions *permissions = &d->checkup->permissions;
    struct obstacle found = obstacle_find(&d->checkup->machine, permissions, &(struct event){0},
                                          NULL, permissions->basic_error);

    if (found.kind == OBSTACLE_SECCOMP)
        return check_perf_events(d);
    return fine(permissions->seccomp ? "the filter in force lets perf_event_open through"
                                     : "no filter is in force");
}

static struct check check_kernel_mode(const struct doctor *d)
{
    const struct trial *trial = &d->checkup->kernel_mode;

    return trial->error ? obstructed(d, &trial->event, trial->error)
                        : fine("migrations and events with :k may be counted");
}

static struct check check_watchdog(const struct doctor *d)
{
    if (!d->checkup->permissions.nmi_watchdog)
        return fine("it is off, and holds no counter");
    if (!d->checkup->machine.has_pmu)
        return fine("it is on, but there is no counter for it to hold");
    return faulty("the NMI watchdog holds a counter, so a group that needs them all never runs",
                  "sudo sysctl kernel.nmi_watchdog=0");
}

static struct check check_user_reads(const struct doctor *d)
{
    const struct checkup *checkup = d->checkup;

    if (!d->counts)
        return faulty("there is no hardware counter to read", "see the pmu check");
    if (checkup->user_reads)
        return fine("regions read counters with no system call");
    if (checkup->page_error)
        return faulty(arena_printf(d->arena, "a counter's page cannot be mapped (%s)",
                                   strerror(checkup->page_error)),
                      "sudo sysctl kernel.perf_event_mlock_kb=4096, or raise ulimit -l");
    const char *fix = "echo 1 | sudo tee /sys/bus/event_source/devices/cpu*/rdpmc";
    if (strcmp(checkup->machine.id.vendor, "arm") == 0)
        fix = checkup->user_access < 0 ? "use Linux 5.17 or later"
                                       : "sudo sysctl kernel.perf_user_access=1";
    return faulty("user-space reads are disabled, so each read of a counter is a system call", fix);
}

static struct check check_uncore(const struct doctor *d)
{
    return d->checkup->uncore_missing[0] ? faulty_from(d, d->checkup->uncore_missing)
                                         : fine("the memory controllers can be counted");
}

static struct check check_model(const struct doctor *d)
{
    const struct machine *machine = &d->checkup->machine;

    for (size_t i = 0; i < machine->pmu_count; i++)
        if (!machine->pmus[i].model)
            return faulty(arena_printf(d->arena,
                                       "tare has no table for this processor (%s family %#x, model "
                                       "%#x), so only the kernel's generic events have names",
                                       machine->id.vendor, machine->id.family, machine->id.model),
                          "use the vendor's names or raw codes, or add the model to data/events");
    return fine(machine->pmus[0].model->title);
}

static struct check check_libpfm(const struct doctor *d)
{
    return d->checkup->libpfm ? fine("vendors' event names can be used")
                              : faulty("libpfm4 is not installed, so vendors' names are unknown",
                                       "sudo apt install libpfm4");
}

static struct check check_ptrace(const struct doctor *d)
{
    const struct checkup *checkup = d->checkup;

    if (!checkup->ptrace_error)
        return fine("it is allowed, for single-stepping and for sampling with no counters");
    if (checkup->ptrace_scope > 1)
        return faulty(
            arena_printf(d->arena, "kernel.yama.ptrace_scope is %ld", checkup->ptrace_scope),
            checkup->ptrace_scope == 2 ? "sudo sysctl kernel.yama.ptrace_scope=1"
                                       : "set it to 1 in /etc/sysctl.d, and reboot");
    return faulty(
        arena_printf(d->arena, "ptrace is refused (%s)%s", strerror(checkup->ptrace_error),
                     checkup->permissions.seccomp ? ", and a seccomp filter is in force" : ""),
        checkup->permissions.seccomp
            ? "allow the call in the container (docker run --cap-add SYS_PTRACE)"
            : "run tare outside any debugger");
}

/* Only Zen has this event. */
static struct check check_speculative_locks(const struct doctor *d)
{
    const struct trial *trial = &d->checkup->speculative_locks;

    if (!d->counts || trial->error)
        return (struct check){0};
    return trial->reading.count
               ? faulty("SpecLockMap is on, so counts run a little high after locked instructions",
                        "as root, set bit 54 of MSR 0xc0011020 on every core, or use tare count")
               : fine("SpecLockMap does not upset the counts");
}

static const char *summary_of(const struct doctor *d)
{
    const char *counters =
        d->counts ? "Hardware counters work here"
        : d->checkup->permissions.basic_error
            ? "No counter opens here, so tare stat gives clocks and resource usage"
            : "Hardware counters do not work here, but the kernel's counters do";

    return arena_printf(d->arena, "%s. Exact counts %s.", counters,
                        d->checkup->translates ? "work: use tare count" : "do not work");
}

void diagnose(struct diagnosis *diagnosis, const struct checkup *checkup)
{
    static const struct {
        const char *name;
        struct check (*run)(const struct doctor *);
    } checks[] = {
        {"translator", check_translator},
        {"pmu", check_pmu},
        {"perf_events", check_perf_events},
        {"paranoid", check_paranoid},
        {"seccomp", check_seccomp},
        {"kernel_mode", check_kernel_mode},
        {"nmi_watchdog", check_watchdog},
        {"user_reads", check_user_reads},
        {"uncore", check_uncore},
        {"speculative_locks", check_speculative_locks},
        {"model", check_model},
        {"libpfm", check_libpfm},
        {"ptrace", check_ptrace},
    };
    struct doctor doctor = {checkup, &diagnosis->arena, false};

    *diagnosis = (struct diagnosis){0};
    doctor.counts = check_pmu(&doctor).ok;
    for (size_t i = 0; i < LENGTH(checks); i++) {
        struct check check = checks[i].run(&doctor);
        check.name = checks[i].name;
        if (check.detail)
            array_push(&diagnosis->checks, check);
    }
    diagnosis->summary = summary_of(&doctor);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    array_free(&diagnosis->checks);
    arena_free(&diagnosis->arena);
}
