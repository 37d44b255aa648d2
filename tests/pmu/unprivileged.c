/* At paranoid level 2 an ordinary user counts user mode, and is told why not more. */
#include <unistd.h>

#include "pmu.h"

enum {
    NOBODY = 65534,
    PASSES = 100000
};

static void check_refused(struct group group, const char *name, const char *fix)
{
    struct event event = event_named(name);
    struct permissions permissions;
    int result = group_add(&group, &event);

    permissions_read(&permissions, "");
    struct obstacle found = obstacle_find(&machine, &permissions, &event, &group, result);
    CHECK(result == -EACCES && strstr(found.fix, fix), "%s; %s", found.cause, found.fix);
}

int main(void)
{
    struct permissions permissions;

    if (geteuid() == 0 && (setgid(NOBODY) != 0 || setuid(NOBODY) != 0))
        skip("there is no ordinary user to become");
    need_pmu();
    struct group group = GROUP_OF_THREAD(0, GROUP_STOPPED);
    struct event event = event_named("instructions");
    struct reading reading = {0};

    CHECK(group_add(&group, &event) == 0, "open");
    count_loop(&group, PASSES, &reading);
    CHECK(reading.count >= PER_PASS * PASSES, "%lu", reading.count);
    group_close(&group);

    permissions_read(&permissions, "");
    if (permissions.paranoid < 2)
        skip("kernel.perf_event_paranoid is below 2, so nothing is refused");
    check_refused(GROUP_OF_THREAD(0, 0), "instructions:k", "paranoid=1");
    check_refused(GROUP_OF_CPU(0, 0), "instructions", "paranoid=0");
    check_refused(GROUP_OF_THREAD(1, 0), "instructions", "owner");
    return 0;
}
