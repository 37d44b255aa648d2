/* Event names on other machines, through trees like their /sys; and the two parsers, fuzzed. */
#include <errno.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "counters/core/setting.h"
#include "counters/formula.h"
#include "counters/set.h"
#include "unit/unit.h"

static struct arena arena;
static struct machine machine;
static struct counter_set set;
static struct error error;
static char *root;

static int make_root(void **state)
{
    (void)state;
    root = mkdtemp(arena_strdup(&arena, P_tmpdir "/tare-sysfs-XXXXXX"));
    set = (struct counter_set){.machine = &machine};
    return !root;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    int result = nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    set_free(&set);
    arena_free(&arena);
    return result;
}

static void put(const char *name, const char *text)
{
    char *path = arena_printf(&arena, "%s%s%s", root, *name == '/' ? "" : PMU_DIRECTORY "/", name);

    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
    fclose(file);
}

static void put_pmu(const char *pmu, const char *type, const char *cpumask)
{
    put(arena_printf(&arena, "%s/type", pmu), type);
    put(arena_printf(&arena, "%s/format/event", pmu), "config:0-7,32-37");
    put(arena_printf(&arena, "%s/format/umask", pmu), "config:8-15,24-27");
    if (cpumask)
        put(arena_printf(&arena, "%s/cpumask", pmu), cpumask);
}

static void detect(const char *vendor, unsigned family, unsigned model)
{
    machine_detect_at(&machine, root, (struct processor_id){vendor, family, model, false});
}

static const struct resolved_event *resolved(const char *text)
{
    size_t index;

    if (!set_add(&set, (struct listed_event){.text = text}, &index, &error))
        assert_string_equal(error.message, "");
    return &set.events.items[index].resolved;
}

static const struct perf_event_attr *part(const char *text, size_t index)
{
    assert_true(index < resolved(text)->parts.count);
    return &resolved(text)->parts.items[index].event.attr;
}

TEST(spellings_share_a_name)
{
    put_pmu("cpu", "4", NULL);
    detect("intel", 6, 0x5e);
    assert_string_equal(resolved("cpu-cycles:u")->name, "cycles");
    assert_string_equal(resolved("L1-dcache-load-misses")->name, "l1_dcache_load_misses");
    assert_true(part("cycles", 0)->exclude_kernel && !part("cycles", 0)->exclude_user);
    assert_true(!part("cycles:k", 0)->exclude_kernel && part("cycles:k", 0)->exclude_user);
    assert_false(part("cs", 0)->exclude_kernel); /* it would read 0 */
    assert_int_equal(part("r01c4", 0)->config, 0x1c4);
    assert_int_equal(part("cpu/event=0x1c4,umask=1/k", 0)->config, 0x1000001c4);
    assert_int_equal(part("cycle_activity.stalls_l3_miss", 0)->config, 0x60006a3);
}

TEST(an_unknown_model_gets_no_guess)
{
    struct event event;

    put_pmu("cpu", "4", NULL);
    detect("intel", 6, 0xfe);
    assert_int_equal(event_lookup(&machine, 0, "stalls_l3_miss", &event), -EOPNOTSUPP);
    assert_non_null(resolved("stalls_l3_miss")->missing);
    assert_int_equal(part("instructions", 0)->config, PERF_COUNT_HW_INSTRUCTIONS);
}

TEST(a_hybrid_processor_counts_on_both_kinds_of_core)
{
    put_pmu("cpu_core", "4", NULL);
    put_pmu("cpu_atom", "10", NULL);
    detect("intel", 6, 0x97);
    assert_int_equal(part("instructions", 0)->config, 4ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(part("instructions", 1)->config, 10ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(part("conditional_branches", 0)->config, 0x11c4);
    assert_int_equal(part("conditional_branches", 1)->config, 0x7ec4);
    assert_int_equal(part("conditional_branches", 1)->type, 10);
    assert_non_null(resolved("stalls_total")->missing); /* half a count would mislead */
    assert_non_null(resolved("r01c4")->note);

    struct reading *instructions = set.events.items[0].now;
    instructions[0] = (struct reading){9000, 4000, 3000};
    instructions[1] = (struct reading){1000, 4000, 1000};
    assert_int_equal(set_value(&set, 0, false).count, 10000);
    assert_true(set_value(&set, 0, false).coverage == 1);
    set.events.items[3].now[0] = instructions[0];
    assert_int_equal(set_value(&set, 3, false).count, 9000);
    instructions[0].running = instructions[1].running = 0;
    assert_non_null(set_value(&set, 0, false).missing);
}

TEST(arm_is_known_by_its_midr)
{
    put("armv8_pmuv3_0/type", "8");
    put("armv8_pmuv3_0/cpus", "0-63");
    put("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", "0x00000000411fd401");
    put_pmu("arm_cmn_0", "9", "0");
    detect("arm", 0x41, 0xd40);
    assert_int_equal(machine.pmu_count, 1);
    assert_int_equal(part("stalls_l2_miss", 0)->config, 0x4005);
    assert_int_equal(part("stalls_l2_miss", 0)->type, 8);
}

TEST(each_channel_of_each_socket_is_counted_once)
{
    put_pmu("uncore_imc_0", "20", "0,32");
    put_pmu("uncore_imc_11", "21", "0,32");
    put_pmu("uncore_imc_free_running_0", "22", "0,32");
    put("uncore_imc_0/events/cas_count_read", "event=0x04,umask=0x0f");
    put("uncore_imc_0/events/cas_count_read.scale", "6.103515625e-5");
    put("uncore_imc_11/events/cas_count_read", "event=0x04,umask=0x0f");
    put("uncore_imc_free_running_0/events/cas_count_read", "event=0xff,umask=0x20");
    detect("intel", 6, 0x6a);
    const struct resolved_event *reads = resolved("controller_reads");
    assert_int_equal(reads->parts.count, 4);
    assert_int_equal(reads->parts.items[3].cpu, 32);
    assert_true(reads->scale == 1); /* lines, not MiB */
    assert_int_equal(part("controller_reads", 3)->config, 0x0f04);
    assert_false(part("controller_reads", 3)->exclude_kernel ||
                 part("controller_reads", 3)->exclude_hv);
    assert_non_null(resolved("controller_writes")->missing);
    assert_true(resolved("uncore_imc_0/cas_count_read/")->scale == 64.0 / (1 << 20));
}

TEST(amd_fields_are_split_across_the_config)
{
    put_pmu("amd_df", "12", "0");
    detect("amd", 0x19, 0x11);
    assert_int_equal(resolved("fabric_reads")->parts.count, 12);
    assert_int_equal(part("fabric_reads", 11)->config, 0x20700fedf);
    size_t index;
    assert_false(
        set_add(&set, (struct listed_event){.text = "amd_df/umask=0x1000/"}, &index, &error));
    assert_non_null(strstr(error.message, "does not fit"));
}

TEST(an_event_can_be_in_two_groups)
{
    event_list list = {0};
    size_t index;

    detect("intel", 6, 0x5e);
    assert_true(event_list_parse(&list, "cs,{cs,faults},{cs,migrations}:u,faults", &arena, &error));
    array_each (listed, &list)
        assert_true(set_add(&set, *listed, &index, &error));
    array_free(&list);
    assert_int_equal(set.events.count, 5);
    assert_true(set.events.items[2].joins_previous && !set.events.items[3].joins_previous);
    assert_string_equal(set.events.items[4].resolved.name, "migrations:u");
}

static double value_of(const char *text)
{
    struct formula formula;

    assert_true(formula_parse(&formula, text));
    double value = formula_evaluate(&formula, (double[]){10, 4});
    formula_free(&formula);
    return value;
}

static size_t fault_in(const char *text)
{
    struct formula formula;

    assert_false(formula_parse(&formula, text));
    formula_free(&formula);
    return formula.position;
}

TEST(formulas_follow_arithmetic)
{
    assert_true(value_of("1 + 2 * 3 - 8 / 4 / 2") == 6);
    assert_true(value_of("-(a - b) * max(a, 1e2) - min(a, b)") == -604);
    assert_true(value_of("page-faults-cycles:u") == 6);
    assert_true(isnan(value_of("min(1, a / (b - 4))")));
    assert_int_equal(fault_in("a / (b +"), 8);
    assert_int_equal(fault_in("a b"), 2);
    assert_int_equal(fault_in("2 * log(a)"), 4);
}

TEST(every_row_of_the_tables_makes_sense)
{
    for (const struct catalog_row *row = catalog_rows; row->name; row++) {
        struct formula formula;
        if (row->kind == ROW_CODE || row->kind == ROW_UNCORE || row->kind == ROW_ALIAS)
            assert_non_null(catalog_event(row->name));
        if (row->kind != ROW_FORMULA)
            continue;
        assert_non_null(catalog_find(ROW_METRIC, NULL, row->name));
        assert_true(formula_parse(&formula, row->text));
        array_each (name, &formula.names) {
            const struct catalog_row *event = catalog_event(name->text);
            assert_true(event || strstr("user_seconds nominal_hz", name->text));
            if (event && row->model && event->origin == ORIGIN_MODEL)
                assert_non_null(catalog_find(ROW_CODE, row->model, name->text));
        }
        formula_free(&formula);
    }
}

static const char *random_text(uint64_t *seed)
{
    static const char *const pieces[] = {
        "cycles", "page-faults", "r01c4", "cpu", "event", "min(", "1",    "0x", "1e999", ".",
        "u",      "k",           "(",     ")",   "{",     "}",    ",",    ":",  "/",     "=",
        "+",      "-",           "*",     " ",   "\xff",  "%s",   "cpu/", "cs", "2"};
    const char *text = "";

    for (uint64_t count = next_random(seed) % 9; count; count--)
        text = arena_printf(&arena, "%s%s", text, pieces[next_random(seed) % LENGTH(pieces)]);
    return text;
}

TEST(fuzzed_formulas_parse_or_name_a_position)
{
    uint64_t seed = 1, parsed = 0;

    for (int i = 0; i < 50000; i++) {
        const char *text = random_text(&seed);
        struct formula formula;
        if (formula_parse(&formula, text) && ++parsed)
            assert_true(isinf(formula_evaluate(&formula, (double[9]){3, 0, 1e308})) == 0);
        else
            assert_true(formula.problem && formula.position <= strlen(text));
        formula_free(&formula);
    }
    assert_true(parsed > 1000);
    char *deep = memset(arena_alloc(&arena, 100001), '(', 100000);
    deep[100000] = '\0';
    assert_true(fault_in(deep) < 100);
}

TEST(fuzzed_event_lists_resolve_or_say_why)
{
    uint64_t seed = 2, good = 0;

    put_pmu("cpu", "4", NULL);
    detect("intel", 6, 0x5e);
    for (int i = 0; i < 2000; i++) {
        event_list list = {0};
        struct resolved_event event = {0};
        error.message[0] = '\0';
        if (event_list_parse(&list, random_text(&seed), &arena, &error) &&
            event_resolve(&machine, array_last(&list)->text, &arena, &event, &error) && ++good)
            assert_true(*event.name && (event.parts.count || event.missing));
        else
            assert_true(error.message[0]);
        array_free(&event.parts);
        array_free(&list);
    }
    assert_true(good > 20);
}

#define IN_TREE(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_TREE(spellings_share_a_name),
        IN_TREE(an_unknown_model_gets_no_guess),
        IN_TREE(a_hybrid_processor_counts_on_both_kinds_of_core),
        IN_TREE(arm_is_known_by_its_midr),
        IN_TREE(each_channel_of_each_socket_is_counted_once),
        IN_TREE(amd_fields_are_split_across_the_config),
        IN_TREE(an_event_can_be_in_two_groups),
        IN_TREE(formulas_follow_arithmetic),
        IN_TREE(every_row_of_the_tables_makes_sense),
        IN_TREE(fuzzed_formulas_parse_or_name_a_position),
        IN_TREE(fuzzed_event_lists_resolve_or_say_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
