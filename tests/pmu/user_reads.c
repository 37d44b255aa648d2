/* Reads through the mapped page agree with a known loop and with the kernel's own. */
#include "counters/core/page.h"
#include "pmu.h"

static __attribute__((noinline)) uint64_t read_around(counter_page *page, uint64_t passes)
{
    struct reading start, end;

    CHECK(page_read(page, &start), "first read");
    loop(passes);
    CHECK(page_read(page, &end), "second read");
    return reading_since(start, end).count;
}

/* A switch in mid-read makes it start again, and count a few instructions more. */
static uint64_t least_around(counter_page *page, uint64_t passes)
{
    uint64_t least = UINT64_MAX;

    for (int i = 0; i < 3; i++) {
        uint64_t count = read_around(page, passes);
        least = count < least ? count : least;
    }
    return least;
}

int main(void)
{
    need_pmu();
    struct group group = GROUP_OF_THREAD(0, GROUP_USER_READS);
    struct event event = event_named("instructions");
    struct reading before = {0}, by_kernel = {0}, after = {0};
    const uint64_t passes = 1000000, expected = PER_PASS * passes, margin = allowed_error(expected);

    CHECK(group_add(&group, &event) == 0, "open");
    counter_page *page = page_map(group.fds[0]);
    CHECK(page, "%s", strerror(errno));
    if (!page_read(page, &before))
        skip("user-space reads are disabled; see tare doctor");
    uint64_t extra = least_around(page, 1 + passes) - least_around(page, 1);
    CHECK(distance(extra, expected) <= margin, "%lu, not %lu", extra, expected);

    CHECK(page_read(page, &before) && group_read(&group, &by_kernel) == 0 &&
              page_read(page, &after),
          "reads");
    CHECK(before.count < by_kernel.count && by_kernel.count < after.count, "%lu, %lu, %lu",
          before.count, by_kernel.count, after.count);
    group_disable(&group);
    CHECK(!page_read(page, &after), "a stopped counter was read");
    page_unmap(page);
    group_close(&group);
    return 0;
}
