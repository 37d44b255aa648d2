/* Faults that have been reported against other readers of counters, on recorded pages. */
#include "counters/core/page.h"
#include "unit/unit.h"

#define FIXED_COUNTER (1U << 30)

static struct perf_event_mmap_page page;
static struct {
    uint64_t raw, cycles;
    uint32_t asked_for;
    unsigned reads;
    void (*during_first_read)(void);
} processor;

static uint64_t fake_counter(uint32_t number)
{
    uint64_t raw = processor.raw;

    processor.asked_for = number;
    if (processor.reads++ == 0 && processor.during_first_read)
        processor.during_first_read();
    return raw;
}

static uint64_t fake_clock(void)
{
    return processor.cycles;
}

static bool read_page(struct reading *reading)
{
    return page_read_with(&page, (struct page_hardware){fake_counter, fake_clock}, reading);
}

/* As x86 leaves it: the counter starts at minus the period, and the offset makes up for that. */
static int reset(void **state)
{
    (void)state;
    page = (struct perf_event_mmap_page){
        .lock = 2, .index = FIXED_COUNTER + 1, .pmc_width = 48, .offset = 0x7fffffffffff};
    page.cap_user_rdpmc = 1;
    processor = (__typeof__(processor)){.raw = 0x800000000001 + 1234};
    return 0;
}

TEST(a_48_bit_counter_with_its_top_bit_set)
{
    struct reading reading = {0};

    assert_true(read_page(&reading));
    assert_int_equal(reading.count, 1234);
    assert_int_equal(processor.asked_for, FIXED_COUNTER);
}

TEST(bits_above_the_width_are_ignored)
{
    assert_int_equal(page_sign_extended(0xdeadbeef00000005, 32), 5);
    assert_int_equal(page_sign_extended(0x00000000fffffffe, 32), -2);
    assert_int_equal(page_sign_extended(0x8000000000000001, 64), 0x8000000000000001);
}

static void lose_the_counter(void)
{
    page.lock += 2;
    page.index = 0;
}

TEST(an_index_that_becomes_zero_is_not_read_again)
{
    struct reading reading;

    processor.during_first_read = lose_the_counter;
    assert_false(read_page(&reading));
    assert_false(read_page(&reading));
    assert_int_equal(processor.reads, 1);
}

static void move_to_another_counter(void)
{
    page.lock += 2;
    page.index = 3;
    page.offset = 5000;
    processor.raw = 7;
}

TEST(a_lock_that_changes_starts_the_read_again)
{
    struct reading reading = {0};

    processor.during_first_read = move_to_another_counter;
    assert_true(read_page(&reading));
    assert_int_equal(reading.count, 5007);
    assert_int_equal(processor.asked_for, 2);
}

TEST(the_processor_is_left_alone_without_the_capability)
{
    struct reading reading;

    page.cap_user_rdpmc = 0;
    assert_false(read_page(&reading));
    assert_int_equal(processor.reads, 0);
}

TEST(times_are_brought_up_to_date)
{
    struct reading reading = {0};

    page.time_enabled = 900, page.time_running = 300;
    page.time_mult = 1U << 30, page.time_shift = 31;
    page.time_offset = -(1ULL << 49);
    processor.cycles = (1ULL << 50) + 200; /* times the multiplier, more than 64 bits */
    assert_true(read_page(&reading));
    assert_int_equal(reading.enabled, 900);
    page.cap_user_time = 1;
    assert_true(read_page(&reading));
    assert_int_equal(reading.enabled, 1000);
    assert_int_equal(reading.running, 400);

    page.cap_user_time_short = 1;
    page.time_cycles = (1ULL << 50) - 16, page.time_mask = UINT32_MAX;
    processor.cycles = 200; /* a 32-bit clock that has wrapped */
    assert_true(read_page(&reading));
    assert_int_equal(reading.enabled, 1000);
}

TEST(a_counter_that_ran_a_third_of_the_time_or_never)
{
    struct reading third = {1000, 900, 300}, never = {0, 900, 0}, idle = {0};

    assert_true(reading_is_scaled(third));
    assert_int_equal(reading_estimate(third), 3000);
    assert_true(reading_coverage(third) == 1.0 / 3);
    assert_true(reading_never_ran(never));
    assert_false(reading_never_ran(idle));
    /* A stretch in which it was never switched out needs no scaling. */
    assert_int_equal(reading_estimate(reading_since(third, (struct reading){1500, 1000, 400})),
                     500);
}

TEST(scaling_large_counts_does_not_overflow)
{
    assert_int_equal(reading_estimate((struct reading){1000000000001, 300000000000, 100000000000}),
                     3000000000003);
    assert_int_equal(reading_estimate((struct reading){UINT64_MAX / 2, 3, 1}), UINT64_MAX);
}

TEST(a_thread_that_moves_to_an_efficiency_core_is_not_scaled)
{
    struct reading fast = {9000, 1000000, 750000}, slow = {1000, 1000000, 250000};

    assert_int_equal(reading_estimate(reading_across_cores(fast, slow)), 10000);
    assert_false(reading_is_scaled(reading_across_cores(fast, slow)));
    fast.running = 250000; /* now it shared its counter too */
    assert_int_equal(reading_estimate(reading_across_cores(fast, slow)), 20000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_48_bit_counter_with_its_top_bit_set, reset),
        cmocka_unit_test(bits_above_the_width_are_ignored),
        cmocka_unit_test_setup(an_index_that_becomes_zero_is_not_read_again, reset),
        cmocka_unit_test_setup(a_lock_that_changes_starts_the_read_again, reset),
        cmocka_unit_test_setup(the_processor_is_left_alone_without_the_capability, reset),
        cmocka_unit_test_setup(times_are_brought_up_to_date, reset),
        cmocka_unit_test(a_counter_that_ran_a_third_of_the_time_or_never),
        cmocka_unit_test(scaling_large_counts_does_not_overflow),
        cmocka_unit_test(a_thread_that_moves_to_an_efficiency_core_is_not_scaled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
