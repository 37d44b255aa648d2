/* The PMU's way to stalls and traffic, from made-up and recorded readings to the sentence. */
#include "unit.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "explain/memory.h"
#include "render/memory.h"

#define assert_near(a, b, tolerance) assert_true(fabs((a) - (b)) <= (tolerance))

static void plan(struct memory_readings *readings, const char *model)
{
    assert_non_null(catalog_model_named(model));
    memory_readings_plan(readings, catalog_model_named(model));
    for (size_t i = 0; i < readings->events.count; i++)
        readings->missing[i] = "not read";
}

/* Adds a snapshot with the last one's counts. */
static void advance(struct memory_readings *readings, double seconds)
{
    struct memory_snapshot next = *array_last(&readings->snapshots);
    next.seconds += seconds;
    array_push(&readings->snapshots, next);
}

static void count(struct memory_readings *readings, const char *event, double more)
{
    size_t i = 0;
    while (i < readings->events.count && strcmp(readings->events.items[i], event) != 0)
        i++;
    assert_true(i < readings->events.count);
    readings->missing[i] = NULL;
    array_last(&readings->snapshots)->counts[i] += more;
}

static struct profile conclude(struct memory_readings *readings, double peak)
{
    struct profile profile = {.kind = "memory"};
    memory_from_readings(&profile, readings);
    memory_conclude(&profile, &(struct memory_context){peak, .why_absent = "no event"});
    memory_readings_free(readings);
    return profile;
}

static double total(const struct profile *profile, const char *name)
{
    const struct figure *figure = profile_total(profile, name);
    assert_non_null(figure);
    assert_null(figure->missing);
    assert_int_equal(figure->source, SOURCE_PMU);
    return figure->value;
}

static void assert_answer_then_free(struct profile *profile, const char *expected)
{
    assert_string_equal(memory_answer(&profile->arena, profile), expected);
    profile_free(profile);
}

TEST(netburst_bus_is_half_used)
{
    struct memory_readings readings;
    plan(&readings, "nocona");
    advance(&readings, 0.5);
    count(&readings, "bus_data_cycles", 50e6);
    struct profile profile = conclude(&readings, 200e6 * 4 * 8);
    assert_near(total(&profile, "memory_bandwidth") / 1e9, 3.2, 1e-6);
    assert_near(total(&profile, "memory_peak_share"), 0.5, 1e-6);
    assert_non_null(profile_total(&profile, "memory_read_bytes")->missing);
    assert_answer_then_free(&profile, "No figure for time stalled on memory: no event. The whole "
                                      "socket moves 3.2 GB/s, 50% of the given 6.4 GB/s.");
}

TEST(only_processors_with_a_memory_stall_event_do_without_the_model)
{
    static const char *const without[] = {"nocona", "westmere", "zen2", "zen3", "neoverse-n1"};
    for (const struct cpu_model *model = cpu_models; model->name; model++) {
        struct memory_readings readings;
        memory_readings_plan(&readings, model);
        assert_true(readings.events.count < MOST_MEMORY_EVENTS);
        for (size_t i = 0; i < LENGTH(without); i++)
            if (strcmp(without[i], model->name) == 0)
                assert_null(readings.stall_event);
        if (catalog_find(ROW_FORMULA, model, "memory_stall_low"))
            assert_non_null(readings.stall_event);
        memory_readings_free(&readings);
    }
}

TEST(buffers_stay_apart_and_phases_show)
{
    struct memory_readings readings;
    plan(&readings, "skylake");
    for (int tick = 0; tick < 16; tick++) {
        double stalled = tick < 8 ? 0 : 1;
        advance(&readings, 0.125);
        count(&readings, "cycles", 1000);
        count(&readings, "stalls_l3_miss", 600 * stalled);
        count(&readings, "stalls_load", 700 * stalled);
        count(&readings, "stalls_store", 100 * stalled);
        count(&readings, "store_buffer_full", 900);
        count(&readings, "fill_buffer_full", 800);
        count(&readings, "last_cache_misses", 1e6);
    }
    struct profile profile = conclude(&readings, 10e9);
    assert_near(total(&profile, "store_buffer_full_share"), 0.9, 1e-6);
    assert_near(total(&profile, "fill_buffer_full_share"), 0.8, 1e-6);
    assert_string_equal(profile_total(&profile, "socket_bytes")->missing, "not read");
    assert_near(profile.memory.intervals.items[0].stall.value, 0, 0);
    assert_near(array_last(&profile.memory.intervals)->stall.value, 0.8, 1e-6);
    assert_answer_then_free(&profile,
                            "Stalled on memory 40% of the time (30 to 40, narrow to wide). Moves "
                            "at least 512 MB/s, 5% of the given 10 GB/s: bound by latency, not "
                            "bandwidth.");
}

TEST(controllers_come_first_and_fractions_stay_in_range)
{
    struct memory_readings readings;
    plan(&readings, "haswell");
    advance(&readings, 1);
    count(&readings, "cycles", 1000);
    count(&readings, "stalls_load", 900);
    count(&readings, "store_buffer_full", 1100);
    count(&readings, "last_cache_misses", 1);
    count(&readings, "controller_reads", 2e8);
    count(&readings, "controller_writes", 1e8);
    struct profile profile = conclude(&readings, 6.4e9);
    assert_int_equal(profile.memory.scope, TRAFFIC_SOCKET);
    assert_int_equal(profile.memory.verdict, VERDICT_BANDWIDTH);
    assert_int_equal(profile_total(&profile, "memory_write_bytes")->count, 6400000000);
    assert_near(total(&profile, "memory_stall"), 1, 0);
    assert_near(total(&profile, "store_buffer_full_share"), 1, 0);
    assert_near(total(&profile, "memory_peak_share"), 1, 0);
    assert_int_equal(profile.warnings.count, 1);
    assert_non_null(strstr(profile.warnings.items[0], "3.0 times the peak"));
    profile_free(&profile);
}

TEST(samples_of_the_stall_event_name_the_line)
{
    struct memory_readings readings;
    plan(&readings, "zen4");
    advance(&readings, 2);
    count(&readings, "cycles", 1000);
    count(&readings, "stalls_load", 500);
    struct profile profile = {.kind = "memory", .sampling.weight = 10};
    struct profile_module module = {.path = "k"};
    array_push(&module.source_files, "src/k.c");
    array_push(&module.lines, (struct profile_line){0x10, 0, 57});
    array_push(&module.lines, (struct profile_line){0x20, 0, 58});
    array_push(&profile.modules, module);
    array_push(&profile.functions, (struct profile_function){.name = "sum", .sample_weight = 10});
    array_push(&profile.sampling.sites, (struct profile_site){0x10, .weight = 4});
    array_push(&profile.sampling.sites, (struct profile_site){0x20, .weight = 3});
    array_push(&profile.sampling.sites, (struct profile_site){0x24, .weight = 3});
    profile_set_total(&profile, "user_seconds", figure_real(2, SOURCE_KERNEL));
    memory_from_readings(&profile, &readings);
    memory_conclude(&profile, &(struct memory_context){.why_absent = "no event"});
    memory_readings_free(&readings);
    assert_near(profile.memory.lines.items[0].cost.stalled_seconds, 0.6, 1e-6);
    assert_answer_then_free(&profile,
                            "Stalled on memory 50% of the time (0 to 50, narrow to wide), "
                            "mostly in sum at k.c:58. Its traffic is not known.");
}

enum {
    MOST_FIELDS = 16
};

/* Recordings from real processors are not ours to ship, so they lie beside the checkout, or
 * where TARE_VECTORS says. */
static void each_recording(const char *name, void (*check)(char *const *fields))
{
    const char *directory = getenv("TARE_VECTORS"), *here = __FILE__;
    char line[1024];
    if (directory)
        snprintf(line, sizeof line, "%s/%s", directory, name);
    else
        snprintf(line, sizeof line, "%.*s/../../../shared/vectors/%s",
                 (int)(strrchr(here, '/') - here), here, name);
    FILE *file = fopen(line, "re");
    if (!file) {
        print_message("no recorded %s: set TARE_VECTORS to its directory\n", name);
        skip();
    }
    size_t rows = 0;
    for (; fgets(line, sizeof line, file); rows++) {
        char *fields[MOST_FIELDS], *rest = line;
        for (size_t i = 0; i < MOST_FIELDS; i++)
            fields[i] = strsep(&rest, ",");
        if (rows)
            check(fields);
    }
    fclose(file);
    assert_true(rows > 1);
}

static double number(const char *field)
{
    return strtod(field, NULL);
}

static void check_controllers(char *const *fields)
{
    struct memory_readings readings;
    plan(&readings, "broadwell");
    advance(&readings, number(fields[2]));
    for (char *channels = fields[3]; channels;)
        count(&readings, "controller_reads", number(strsep(&channels, ";")));
    for (char *channels = fields[4]; channels;)
        count(&readings, "controller_writes", number(strsep(&channels, ";")));
    struct profile profile = conclude(&readings, 1e11);
    double megabytes = 1e6 * number(fields[2]);
    assert_near(total(&profile, "memory_read_bytes") / megabytes / number(fields[5]), 1, 1e-4);
    assert_near(total(&profile, "memory_write_bytes") / megabytes / number(fields[6]), 1, 1e-4);
    assert_near(total(&profile, "memory_bandwidth") / 1e6 / number(fields[7]), 1, 1e-4);
    profile_free(&profile);
}

/* The recording has no count of store stalls. */
static void check_intel_stalls(char *const *fields)
{
    struct memory_readings readings;
    plan(&readings, "skylake");
    advance(&readings, 1);
    count(&readings, "cycles", number(fields[3]));
    count(&readings, "stalls_load", number(fields[6]));
    count(&readings, "stalls_store", 0);
    struct profile profile = conclude(&readings, 0);
    assert_near(100 * total(&profile, "memory_stall"), number(fields[10]), 1e-4);
    profile_free(&profile);
}

static void check_zen4(char *const *fields)
{
    struct memory_readings readings;
    plan(&readings, "zen4");
    advance(&readings, 1);
    count(&readings, "cycles", number(fields[3]));
    count(&readings, "backend_stall_slots", number(fields[4]));
    count(&readings, "stalls_total", number(fields[5]));
    count(&readings, "stalls_load", number(fields[6]));
    struct profile profile = conclude(&readings, 0);
    assert_near(100 * total(&profile, "memory_bound_share"), number(fields[7]), 0.05);
    profile_free(&profile);
}

TEST(recorded_controllers)
{
    each_recording("imc-bandwidth.csv", check_controllers);
}

TEST(recorded_intel_stalls)
{
    each_recording("intel-stalls.csv", check_intel_stalls);
}

TEST(recorded_zen4)
{
    each_recording("zen4-memory-bound.csv", check_zen4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(netburst_bus_is_half_used),
        cmocka_unit_test(only_processors_with_a_memory_stall_event_do_without_the_model),
        cmocka_unit_test(buffers_stay_apart_and_phases_show),
        cmocka_unit_test(controllers_come_first_and_fractions_stay_in_range),
        cmocka_unit_test(samples_of_the_stall_event_name_the_line),
        cmocka_unit_test(recorded_controllers),
        cmocka_unit_test(recorded_intel_stalls),
        cmocka_unit_test(recorded_zen4),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
