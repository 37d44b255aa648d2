/* The stall estimate, on made-up evidence about small loops. A cycle is a nanosecond. */
#include "explain/stall.h"
#include "explain/stall_code.h"
#include "profile/sampling.h"
#include "unit/unit.h"

#define ENTRY 0x1000U
#define PASSES 1000000U

struct loop {
    const char *code; /* its first instruction is the load, and its last the branch back */
    uint32_t size, instructions, load_size;
    double cycles; /* that a pass took */
    struct cache_counts misses;
    uint64_t samples;
    bool shares_core; /* while it runs, although not before or after */
};

/* mov rax, [rax]; dec rcx; jnz */
static const struct loop chase = {"\x48\x8b\x00\x48\xff\xc9\x75\xf8", 8, 3, 3, .samples = 1000};
/* mov rdx, [rsi]; imul rax, rdx; imul rax, rax; add rsi, rdi; dec rcx; jnz */
static const struct loop chain = {
    "\x48\x8b\x16\x48\x0f\xaf\xc2\x48\x0f\xaf\xc0\x48\x01\xfe\x48\xff\xc9\x75\xed", 19, 6, 3,
    .samples = 1000};

static const struct memory_machine machine = {
    {32 << 10, 1 << 20, 8 << 20}, {4e-9, 14e-9, 50e-9}, 400e-9, 1e10};
static const struct cache_counts from_memory = {.missed = {PASSES, PASSES, PASSES}};
static const struct cache_counts from_last_level = {.missed = {PASSES, PASSES}};

/* Every sample is just after the load, in the first half of the run. */
static void estimate_loop(struct loop loop, struct stall_estimate *estimate)
{
    struct profile profile = {0};
    struct profile_module module = {MODULE_FILE, .path = "loop"};
    double seconds = loop.cycles * PASSES * 1e-9;
    struct memory_evidence evidence = {machine, .modelled = true, .seconds = 2 * seconds,
                                       .user_seconds = seconds};

    evidence.timeline.start_ns = 1;
    for (uint64_t i = 0; i < 5; i++) {
        double share = loop.shares_core && i == 1 ? 0.5 : 1;

        array_push(&evidence.paces, (struct pace){i < 2 ? i : i * (uint64_t)(seconds * 1e9), 1e9,
                                                  share * 5e9, share * 1e9});
    }
    bytes_append(&module.code, loop.code, loop.size);
    array_push(&module.runs,
               (struct profile_run){ENTRY, PASSES, PASSES - 1, .size = loop.size,
                                    .instructions = loop.instructions, .ending = ENDS_CONDITIONAL});
    array_push(&module.source_files, "loop.c");
    array_push(&module.lines, (struct profile_line){ENTRY, 0, 7});
    array_push(&module.lines, (struct profile_line){ENTRY + loop.load_size, 0, 8});
    array_push(&profile.modules, module);
    array_push(&profile.functions, (struct profile_function){.name = "loop", .address = ENTRY});
    array_push(&profile.sampling.sites,
               (struct profile_site){ENTRY + loop.load_size, 0, 0, loop.samples, loop.samples});
    sampling_add_up(&profile);
    profile.sampling.seconds = seconds;
    array_push(&evidence.misses, (struct miss_site){ENTRY, .counts = loop.misses});
    for (uint64_t i = 0; i < loop.samples; i++)
        timeline_add(&evidence.timeline,
                     (struct timed_sample){(uint64_t)(seconds * 1e9) / loop.samples * i, 1, 0});
    stall_estimate(&profile, &evidence, estimate);
    memory_evidence_free(&evidence);
    profile_free(&profile);
}

static struct figure fraction_of(struct loop loop, double cycles, struct cache_counts misses)
{
    struct stall_estimate estimate;

    loop.cycles = cycles;
    loop.misses = misses;
    estimate_loop(loop, &estimate);
    struct figure fraction = stall_fraction(&estimate.total);
    stall_estimate_free(&estimate);
    assert_true(fraction.missing || (0 <= fraction.low && fraction.low <= fraction.value &&
                                     fraction.value <= fraction.high && fraction.high <= 1));
    return fraction;
}

#define assert_near(value, expected) assert_float_equal((float)(value), (float)(expected), 0.01F)

TEST(a_chase_stalls_for_all_but_the_latency_of_hits)
{
    assert_near(fraction_of(chase, 400, from_memory).value, 1 - 4.0 / 400);
    assert_near(fraction_of(chase, 50, from_last_level).value, 1 - 4.0 / 50);
}

TEST(misses_that_a_dependency_chain_hides_cost_nothing)
{
    assert_near(fraction_of(chain, 6, from_last_level).value, 0);
    assert_near(fraction_of(chain, 12, from_last_level).value, 0.5);
}

TEST(a_busy_sibling_thread_is_no_stall)
{
    /* add rax, [rsi]; add rsi, rdi; dec rcx; jnz */
    struct loop sum = {"\x48\x03\x06\x48\x01\xfe\x48\xff\xc9\x75\xf5", 11, 4, 3, .samples = 1000};

    assert_near(fraction_of(sum, 2, from_last_level).value, 0.5);
    sum.shares_core = true;
    assert_near(fraction_of(sum, 2, from_last_level).value, 0);
}

TEST(a_shared_cache_may_have_lost_what_the_model_found_there)
{
    assert_near(fraction_of(chase, 200, from_last_level).value, 1 - 4.0 / 200);
}

/* A load that misses, then a branch over the next instruction that goes each way equally often. A
 * pass takes 30 cycles, of which some are seen just after the branch and the rest at the load. */
static double stall_of_branchy_loop(double cycles_after_branch)
{
    const double second = 1e9, late = cycles_after_branch * PASSES / second / 2;
    struct stall_step steps[] = {
        {0, PASSES, .next = 1, .flow = {.writes = 1, .loads = true}, .misses = from_last_level},
        {4, PASSES, PASSES / 2, .ending = ENDS_CONDITIONAL, .next = 2, .target = 3,
         .flow = {.reads = 1}, .sampled = 30 * PASSES / second - 2 * late},
        {8, PASSES / 2, .next = 5},
        {12, PASSES, .next = 4},
        {16, PASSES, .ending = ENDS_JUMP, .next = PROFILE_NONE, .sampled = late},
        {20, PASSES / 2, .ending = ENDS_JUMP, .next = PROFILE_NONE, .target = 3, .sampled = late},
    };
    struct stall_cost cost = {.seconds = 30 * PASSES / second, .samples = 1000};
    stall_code code = {steps, LENGTH(steps), 0};

    array_each (step, &code)
        step->target = step->ending == ENDS_FALLING ? PROFILE_NONE : step->target;
    stall_weigh(&code, &machine, (struct pace){0, 1e9, 5e9, 1e9}, &cost);
    return cost.stalled / cost.seconds;
}

TEST(refilling_after_a_branch_shows_that_it_is_mispredicted)
{
    assert_true(stall_of_branchy_loop(0) > 0.85);
    /* The load holds 24 cycles, but after a misprediction some of those would pass anyway. */
    assert_in_range(100 * stall_of_branchy_loop(6), 55, 70);
}

TEST(slow_code_that_does_not_miss_is_not_stalled)
{
    assert_near(fraction_of(chase, 400, (struct cache_counts){0}).high, 0);
    assert_true(fraction_of(chase, 400, (struct cache_counts){.missed = {PASSES}}).high < 0.1);
}

TEST(too_few_samples_give_no_fraction)
{
    struct loop brief = chase;

    brief.samples = 5;
    assert_non_null(fraction_of(brief, 400, from_memory).missing);
}

TEST(stall_and_traffic_go_to_the_line_that_missed_and_to_when_it_ran)
{
    struct loop loop = chase;
    struct stall_estimate estimate;
    double bytes = 0;

    loop.cycles = 400;
    loop.misses = from_memory;
    loop.misses.written = PASSES / 2;
    estimate_loop(loop, &estimate);
    assert_int_equal(estimate.total.read_bytes, 64 * PASSES);
    assert_int_equal(estimate.total.write_bytes, 32 * PASSES);
    assert_near(estimate.total.streaming / estimate.total.stalled, 0);
    assert_int_equal(estimate.lines.count, 1);
    assert_int_equal(estimate.lines.items[0].line, 7);
    assert_int_equal(estimate.lines.items[0].cost.read_bytes, 64 * PASSES);
    assert_near(estimate.lines.items[0].cost.stalled / estimate.total.stalled, 1);
    array_each (interval, &estimate.intervals)
        bytes += (double)interval->cost.read_bytes;
    assert_near(bytes / (64 * PASSES), 1);
    assert_near(stall_fraction(&estimate.intervals.items[0].cost).value, 0.99);
    assert_int_equal(array_last(&estimate.intervals)->cost.read_bytes, 0);
    stall_estimate_free(&estimate);
}

static void a_long_timeline_is_thinned_evenly(void **state)
{
    const uint32_t taken = 20 * TIMELINE_MOST_SAMPLES;
    sample_timeline timeline = {0};
    size_t quarters[4] = {0};

    (void)state;
    for (uint32_t i = 0; i < taken; i++)
        timeline_add(&timeline, (struct timed_sample){i * UINT64_C(250000), 1, i});
    assert_int_equal(timeline.taken, taken);
    assert_in_range(timeline.count, TIMELINE_MOST_SAMPLES / 3, TIMELINE_MOST_SAMPLES);
    /* Early and late, on each of two threads that take turns. */
    array_each (sample, &timeline)
        quarters[sample->site / (taken / 2) * 2 + sample->site % 2]++;
    for (size_t i = 0; i < LENGTH(quarters); i++)
        assert_in_range(quarters[i], timeline.count * 23 / 100, timeline.count * 27 / 100);
    array_free(&timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_timeline_is_thinned_evenly),
        cmocka_unit_test(a_chase_stalls_for_all_but_the_latency_of_hits),
        cmocka_unit_test(misses_that_a_dependency_chain_hides_cost_nothing),
        cmocka_unit_test(a_busy_sibling_thread_is_no_stall),
        cmocka_unit_test(a_shared_cache_may_have_lost_what_the_model_found_there),
        cmocka_unit_test(refilling_after_a_branch_shows_that_it_is_mispredicted),
        cmocka_unit_test(slow_code_that_does_not_miss_is_not_stalled),
        cmocka_unit_test(too_few_samples_give_no_fraction),
        cmocka_unit_test(stall_and_traffic_go_to_the_line_that_missed_and_to_when_it_ran),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
