#include <math.h>
#include <stdio.h>
#include <string.h>

#include "unit/unit.h"

#include "explain/calibration.h"

#define TIMER_RATE 250
#define TRIALS 15

static struct counter_fit fit_of(double constant, double per_tick, double per_fault, unsigned noise)
{
    struct trial trials[TRIALS];
    uint64_t seed = 7;
    for (unsigned i = 0; i < TRIALS; i++) {
        double seconds = 0.04 * (i % 5), faults = 500.0 * (i % 3);
        double error = constant + per_tick * TIMER_RATE * seconds + per_fault * faults + 0.5;
        trials[i] =
            (struct trial){1000000, 1000000 + (uint64_t)error + next_random(&seed) % (noise + 1),
                           seconds, faults, NAN};
    }
    return counter_fit(trials, TRIALS, TIMER_RATE);
}

TEST(each_verdict)
{
    assert_int_equal(fit_of(0, 0, 0, 0).verdict, COUNTER_EXACT);
    assert_int_equal(fit_of(3, 0, 0, 0).verdict, COUNTER_CONSTANT_OFFSET);
    assert_int_equal(fit_of(0, 1, 0, 2).verdict, COUNTER_GROWS_WITH_INTERRUPTS);
    assert_int_equal(fit_of(0, 0, 0, 500).verdict, COUNTER_NOISY);
    assert_int_equal(fit_of(0, 100, 1, 0).verdict, COUNTER_NOISY);
}

TEST(fit_recovers_what_was_planted)
{
    struct counter_fit fit = fit_of(7, 1, 1, 0);
    assert_float_equal(fit.constant, 7, 1e-3);
    assert_float_equal(fit.per_second.value, TIMER_RATE, 1e-3);
    assert_float_equal(fit.per_fault.value, 1, 1e-3);
    assert_float_equal(fit.per_timer_tick, 1, 1e-3);
}

/* Vince Weaver's recordings, which are not ours to ship. */
static struct counter_fit recorded(const char *machine, const char *metric)
{
    char line[256], start[64], path[sizeof __FILE__ + 64];
    snprintf(path, sizeof path, "%.*s/../../../shared/vectors/weaver-retired.csv",
             (int)(strrchr(__FILE__, '/') - __FILE__), __FILE__);
    FILE *file = fopen(path, "re");
    if (!file) {
        puts("SKIPPED unit/calibration: the recordings in weaver-retired.csv are not here");
        skip();
    }
    struct trial trials[TRIALS] = {0}, trial = {0};
    size_t count = 0;
    snprintf(start, sizeof start, "%s,", machine);
    while (file && count < TRIALS && fgets(line, sizeof line, file))
        if (strncmp(line, start, strlen(start)) == 0 && strstr(line, metric) &&
            sscanf(line, "%*[^,],%*d,%*d,%*[^,],%*[^,],%lu,%*d,%lu,%*[^,],%lf", &trial.expected,
                   &trial.measured, &trial.interrupts) >= 2)
            trials[count++] = trial;
    if (file)
        fclose(file);
    assert_int_equal(count, 10);
    return counter_fit(trials, count, NAN);
}

TEST(recorded_instructions_gain_one_an_interrupt)
{
    static const char *const machines[] = {"core2", "haswell", "broadwell"};
    for (size_t i = 0; i < LENGTH(machines); i++) {
        struct counter_fit fit = recorded(machines[i], "instructions");
        assert_int_equal(fit.verdict, COUNTER_GROWS_WITH_INTERRUPTS);
        assert_float_equal(fit.per_interrupt.value, 1, 0.15);
    }
}

TEST(recorded_branches_are_exact_but_on_nehalem)
{
    assert_int_equal(recorded("haswell", "branches").verdict, COUNTER_EXACT);
    assert_int_equal(recorded("skylake", "branches").verdict, COUNTER_EXACT);
    assert_int_equal(recorded("nehalem", "branches").verdict, COUNTER_CONSTANT_OFFSET);
    assert_int_equal(recorded("nehalem", "branches").constant, 8300000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_verdict),
        cmocka_unit_test(fit_recovers_what_was_planted),
        cmocka_unit_test(recorded_instructions_gain_one_an_interrupt),
        cmocka_unit_test(recorded_branches_are_exact_but_on_nehalem),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
