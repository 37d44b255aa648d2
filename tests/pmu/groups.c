/* A group's members count the same stretch; a full group says so; pinned groups can lose. */
#include "pmu.h"

enum {
    PASSES = 1000000
};

static size_t fill(struct group *group, const struct event *event)
{
    int result;

    while ((result = group_add(group, event)) == 0)
        continue;
    CHECK(result == -EINVAL && group->count >= 2, "%s after %zu", strerror(-result), group->count);
    return group->count;
}

static void members_agree(const struct event *event)
{
    struct group group = GROUP_OF_THREAD(0, GROUP_STOPPED);
    struct reading readings[GROUP_MOST_EVENTS] = {0};

    CHECK(group_add(&group, event) == 0 && group_add(&group, event) == 0, "open");
    count_loop(&group, PASSES, readings);
    CHECK(readings[0].count >= PER_PASS * PASSES, "%lu", readings[0].count);
    CHECK(distance(readings[0].count, readings[1].count) <= allowed_error(PER_PASS * PASSES),
          "%lu and %lu", readings[0].count, readings[1].count);
    group_close(&group);
}

static void crowded_groups_do_not_run(const struct event *event)
{
    struct group holder = GROUP_OF_THREAD(0, GROUP_PINNED);
    struct group starved = GROUP_OF_THREAD(0, GROUP_STOPPED);
    struct group loser = GROUP_OF_THREAD(0, GROUP_STOPPED | GROUP_PINNED);
    struct reading readings[GROUP_MOST_EVENTS] = {0};

    /* A full group would not fit beside even one pinned counter. */
    CHECK(group_add(&holder, event) == 0, "open");
    fill(&starved, event);
    count_loop(&starved, PASSES, readings);
    CHECK(reading_never_ran(readings[0]), "it ran for %lu ns", readings[0].running);
    fill(&loser, event);
    group_enable(&loser);
    loop(PASSES);
    int result = group_read(&loser, readings);
    CHECK(result == -ENODATA, "%s", strerror(-result));
    group_close(&holder);
    group_close(&starved);
    group_close(&loser);
}

int main(void)
{
    need_pmu();
    struct event event = event_named("instructions");

    members_agree(&event);
    crowded_groups_do_not_run(&event);
    return 0;
}
