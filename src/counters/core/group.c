#include "counters/core/group.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int counter_open(const struct perf_event_attr *attr, pid_t thread, int cpu, int leader_fd)
{
    struct perf_event_attr copy = *attr; /* the kernel may write to it */
    long fd = syscall(SYS_perf_event_open, &copy, thread, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);

    return fd < 0 ? -errno : (int)fd;
}

int counter_probe(const struct event *event)
{
    struct group group = GROUP_OF_THREAD(0, GROUP_STOPPED);
    int result = group_add(&group, event);

    group_close(&group);
    return result;
}

static void ask_for_user_reads(struct perf_event_attr *attr)
{
#ifdef __aarch64__
    attr->config1 |= 2;
#else
    (void)attr;
#endif
}

int group_add(struct group *group, const struct event *event)
{
    struct perf_event_attr attr = event->attr;
    bool leads = group->count == 0;

    if (group->count == GROUP_MOST_EVENTS)
        return -EINVAL;
    attr.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.disabled = leads && group->flags & (GROUP_STOPPED | GROUP_FROM_EXEC);
    attr.enable_on_exec = leads && group->flags & GROUP_FROM_EXEC;
    attr.pinned = leads && group->flags & GROUP_PINNED;
    attr.inherit = (group->flags & GROUP_INHERIT) != 0;
    if (event->hardware && group->flags & GROUP_USER_READS)
        ask_for_user_reads(&attr);

    int fd = counter_open(&attr, group->thread, group->cpu, leads ? -1 : group->fds[0]);
    if (fd < 0)
        return fd;
    group->fds[group->count++] = fd;
    return 0;
}

/* Members are always enabled, so the leader starts and stops them all at one instant. */
static int control(const struct group *group, unsigned request)
{
    return group->count && ioctl(group->fds[0], request, 0) != 0 ? -errno : 0;
}

int group_enable(const struct group *group)
{
    return control(group, PERF_EVENT_IOC_ENABLE);
}

int group_disable(const struct group *group)
{
    return control(group, PERF_EVENT_IOC_DISABLE);
}

int group_read(const struct group *group, struct reading *readings)
{
    struct {
        uint64_t count, enabled, running, values[GROUP_MOST_EVENTS];
    } data;

    if (!group->count)
        return 0;
    ssize_t size = read(group->fds[0], &data, sizeof data);
    if (size <= 0)
        return size < 0 ? -errno : -ENODATA;
    if (data.count != group->count)
        return -EIO;
    for (size_t i = 0; i < group->count; i++)
        readings[i] = (struct reading){data.values[i], data.enabled, data.running};
    return 0;
}

void group_close(struct group *group)
{
    while (group->count)
        close(group->fds[--group->count]);
}
