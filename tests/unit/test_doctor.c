/* Each cause that stops counting gets its own diagnosis. */
#include <errno.h>
#include <string.h>

#include "explain/doctor.h"
#include "unit/unit.h"

static struct checkup healthy(void)
{
    struct trial counted = {.event = {"instructions", .attr.exclude_kernel = 1, .hardware = true},
                            .reading = {2000000, 1000, 1000}};
    struct checkup checkup = {.permissions.paranoid = 1,
                              .instructions = counted,
                              .cycles = counted,
                              .speculative_locks.error = EOPNOTSUPP,
                              .user_reads = true,
                              .libpfm = true,
                              .translates = true};

    machine_imagine(&checkup.machine, catalog_model_named("skylake"));
    return checkup;
}

static void assert_contains(const char *text, const char *part)
{
    assert_string_equal(strstr(text, part) ? part : text, part);
}

/* `fix` is NULL if the check should pass. */
static void expect(const struct checkup *checkup, const char *name, const char *detail,
                   const char *fix)
{
    struct diagnosis diagnosis;
    int found = 0;

    diagnose(&diagnosis, checkup);
    array_each (check, &diagnosis.checks) {
        if (strcmp(check->name, name) != 0)
            continue;
        found++;
        assert_contains(check->detail, detail);
        assert_int_equal(check->ok, !fix);
        if (fix)
            assert_contains(check->fix, fix);
    }
    assert_int_equal(found, 1);
    diagnosis_free(&diagnosis);
}

static void refuse_all(struct checkup *checkup, int error)
{
    checkup->permissions.basic_error = checkup->instructions.error = error;
}

TEST(a_virtual_machine_with_no_pmu)
{
    struct checkup checkup = healthy();

    expect(&checkup, "pmu", "work", NULL);
    checkup.machine.has_pmu = false;
    checkup.instructions.error = ENOENT;
    expect(&checkup, "pmu", "the kernel shows no PMU", "dmesg");
    checkup.machine.id.virtual_machine = true;
    expect(&checkup, "pmu", "virtual machine has no PMU", "tare count");
    /* A refusal must not hide that lifting it would not help. */
    checkup.permissions.paranoid = 3;
    refuse_all(&checkup, EACCES);
    expect(&checkup, "pmu", "virtual machine has no PMU", "tare count");
}

TEST(each_paranoid_level)
{
    static const char *const meanings[] = {"no limit", "whole sockets", "kernel mode included",
                                           "in user mode"};
    struct checkup checkup = healthy();

    for (int level = -1; level <= 2; level++) {
        checkup.permissions.paranoid = level;
        expect(&checkup, "paranoid", meanings[level + 1], NULL);
    }
    checkup.kernel_mode.error = EACCES;
    expect(&checkup, "kernel_mode", "user mode only", "paranoid=1");
    checkup.permissions = (struct permissions){.paranoid = 3, .perfmon = true, .seccomp = true};
    refuse_all(&checkup, EACCES);
    expect(&checkup, "paranoid", "refuses every counter", "paranoid=2");
    expect(&checkup, "pmu", "paranoid is 3", "paranoid=2");
}

TEST(a_seccomp_filter)
{
    struct checkup checkup = healthy();

    checkup.permissions.seccomp = true;
    expect(&checkup, "seccomp", "lets perf_event_open through", NULL);
    refuse_all(&checkup, EPERM);
    expect(&checkup, "seccomp", "seccomp filter refuses", "--cap-add PERFMON");
    expect(&checkup, "pmu", "seccomp filter refuses", "--cap-add PERFMON");
    checkup.permissions.seccomp = false;
    expect(&checkup, "pmu", "refuses every event", "security module");
}

TEST(the_nmi_watchdog)
{
    struct checkup checkup = healthy();

    checkup.permissions.nmi_watchdog = true;
    expect(&checkup, "nmi_watchdog", "holds a counter", "kernel.nmi_watchdog=0");
    checkup.cycles.reading = (struct reading){0, 1000, 0};
    expect(&checkup, "pmu", "never got a counter", "kernel.nmi_watchdog=0");
}

TEST(disabled_user_reads)
{
    struct checkup checkup = healthy();

    checkup.user_reads = false;
    expect(&checkup, "user_reads", "disabled", "rdpmc");
    checkup.machine.id.vendor = "arm";
    expect(&checkup, "user_reads", "disabled", "kernel.perf_user_access=1");
}

TEST(counters_that_stay_at_zero)
{
    struct checkup checkup = healthy();

    checkup.instructions.reading.count = 0;
    expect(&checkup, "pmu", "opens but stays at 0", "tare count");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_virtual_machine_with_no_pmu),
        cmocka_unit_test(each_paranoid_level),
        cmocka_unit_test(a_seccomp_filter),
        cmocka_unit_test(the_nmi_watchdog),
        cmocka_unit_test(disabled_user_reads),
        cmocka_unit_test(counters_that_stay_at_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
