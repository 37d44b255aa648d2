/* A longer loop counts just its extra instructions, through timer ticks. */
#include "pmu.h"

int main(void)
{
    need_pmu();
    struct group group = GROUP_OF_THREAD(0, GROUP_STOPPED);
    struct event event = event_named("instructions");
    struct reading shortest = {0}, longer = {0};

    CHECK(group_add(&group, &event) == 0, "open");
    count_loop(&group, 1, &shortest); /* pays for lazy binding */
    count_loop(&group, 1, &shortest);
    for (uint64_t passes = 1000; passes <= 10000000; passes *= 100) {
        count_loop(&group, 1 + passes, &longer);
        uint64_t extra = longer.count - shortest.count, expected = PER_PASS * passes;
        CHECK(distance(extra, expected) <= allowed_error(expected), "%lu, not %lu", extra,
              expected);
    }
    group_close(&group);
    return 0;
}
