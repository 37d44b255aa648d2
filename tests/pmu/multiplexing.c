/* With more events than counters, each is marked as scaled, and its estimate is close. */
#include "pmu.h"

enum {
    EVENTS = 24,
    PASSES = 200000000
};

int main(void)
{
    need_pmu();
    struct event event = event_named("instructions");
    struct group groups[EVENTS];
    struct reading reading = {0};
    /* A real processor changes speed while the counters take turns. */
    uint64_t expected = PER_PASS * PASSES, margin = expected / (allowed_error(expected) ? 3 : 50);

    for (size_t i = 0; i < EVENTS; i++) {
        groups[i] = GROUP_OF_THREAD(0, GROUP_STOPPED);
        CHECK(group_add(&groups[i], &event) == 0, "event %zu", i);
    }
    for (size_t i = 0; i < EVENTS; i++)
        group_enable(&groups[i]);
    loop(PASSES);
    for (size_t i = 0; i < EVENTS; i++)
        group_disable(&groups[i]);
    for (size_t i = 0; i < EVENTS; i++) {
        CHECK(group_read(&groups[i], &reading) == 0, "event %zu", i);
        CHECK(reading_is_scaled(reading) && reading.running, "coverage %g",
              reading_coverage(reading));
        CHECK(distance(reading_estimate(reading), expected) < margin, "%lu, not %lu",
              reading_estimate(reading), expected);
        group_close(&groups[i]);
    }
    return 0;
}
