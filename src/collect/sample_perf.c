/* Samples through perf_event. Only an event that is tied to one processor can both follow children
 * and have a ring, so each thread that exists at the start gets one on every processor. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/sample_ring.h"
#include "collect/sample_target.h"
#include "counters/core/group.h"

/* Early reads are close together, to get at the files of short programs before they are deleted. */
#define FIRST_WAIT_NS 2000000
#define LONGEST_WAIT_NS 100000000
#define LONGEST_TIMELINE_WAIT_NS 10000000 /* its processor should be a recent one */
#define WRITING_TIME_NS 1000000           /* from a record's time until it is in its ring */

struct listener {
    struct sample_target *target;
    ARRAY(struct pollfd) waits;
    ARRAY(int) descriptors;
    ARRAY(struct ring) rings;
    struct ring_queue queue;
    int cause; /* of the last failure */
};

static int open_event(struct perf_event_attr attributes, size_t frequency, bool at_exec, pid_t tid,
                      int cpu)
{
    ring_configure(&attributes);
    attributes.freq = 1;
    attributes.sample_freq = frequency;
    attributes.inherit = attributes.exclude_kernel = attributes.exclude_hv = 1;
    attributes.disabled = attributes.enable_on_exec = at_exec;
    return counter_open(&attributes, tid, cpu, -1);
}

/* The first event on a processor gets the ring, and the others write into that. */
static bool connect_event(struct listener *listener, int fd, int cpu, size_t rings_before)
{
    struct ring ring;

    array_push(&listener->descriptors, fd);
    if (listener->rings.count > rings_before)
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, array_last(&listener->rings)->fd) == 0;
    if (!ring_map(&ring, fd)) {
        errno = ENOMEM;
        return false;
    }
    ring.processor = cpu;
    array_push(&listener->rings, ring);
    array_push(&listener->waits, (struct pollfd){fd, .events = POLLIN});
    return true;
}

/* It is no failure if a thread has ended, or a processor is offline or of another kind. */
static bool listen_on(struct listener *listener, const struct sample_event *event, size_t frequency,
                      const tid_array *tids, int cpu)
{
    size_t rings_before = listener->rings.count;

    array_each (tid, tids) {
        int fd = -ENOENT;

        for (size_t i = 0; fd < 0 && i < event->count; i++)
            fd = open_event(event->variants[i].attr, frequency, !listener->target->attached, *tid,
                            cpu);
        if (fd >= 0 && connect_event(listener, fd, cpu, rings_before))
            continue;
        listener->cause = fd < 0 ? -fd : errno;
        if (fd >= 0 || fd == -EMFILE || fd == -ENFILE)
            return false;
    }
    return true;
}

static bool open_events(struct listener *listener, const struct sample_event *event,
                        size_t frequency)
{
    tid_array tids = target_threads(listener->target);
    long processors = sysconf(_SC_NPROCESSORS_CONF);
    struct rlimit files;
    bool opened = true;

    if (listener->target->attached && getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    for (int cpu = 0; opened && cpu < processors; cpu++)
        opened = listen_on(listener, event, frequency, &tids, cpu);
    array_free(&tids);
    return opened && listener->rings.count;
}

static void read_rings(struct listener *listener, struct sample_store *store, uint64_t until)
{
    size_t most = 0;

    array_each (ring, &listener->rings) {
        size_t before = listener->queue.records.count;

        ring_read(ring, &listener->queue);
        if (listener->queue.records.count - before > most) {
            most = listener->queue.records.count - before;
            store_note_processor(store, ring->processor);
        }
    }
    ring_queue_flush(&listener->queue, store, listener->target->start_ns, until);
}

static void follow(struct listener *listener, struct sample_store *store)
{
    struct sample_target *target = listener->target;

    if (target->attached)
        store_read_process(store, target->pid);
    target_release(target);
    for (long wait_ns = FIRST_WAIT_NS; !target_has_ended(target);
         wait_ns = MIN(2 * wait_ns, store->timeline ? LONGEST_TIMELINE_WAIT_NS : LONGEST_WAIT_NS)) {
        ppoll(listener->waits.items, listener->waits.count, &(struct timespec){.tv_nsec = wait_ns},
              &target->waiting_mask);
        array_each (wait, &listener->waits)
            if (wait->revents & POLLHUP)
                wait->fd = -1;
        read_rings(listener, store, monotonic_ns() - WRITING_TIME_NS);
    }
    read_rings(listener, store, UINT64_MAX);
    if (listener->queue.lost)
        profile_warn(store->profile,
                     "%" PRIu64 " records were lost, since tare could not keep up; lower -F",
                     listener->queue.lost);
    if (listener->queue.throttles)
        profile_warn(store->profile,
                     "the kernel held samples back, since they came too fast; lower -F");
}

bool sample_by_event(struct sample_target *target, struct sample_store *store,
                     const struct sample_event *event, size_t frequency)
{
    struct listener listener = {target, .cause = ESRCH};
    bool opened = open_events(&listener, event, frequency);

    if (opened)
        follow(&listener, store);
    array_each (ring, &listener.rings)
        ring_unmap(ring);
    array_each (fd, &listener.descriptors)
        close(*fd);
    array_free(&listener.waits);
    array_free(&listener.descriptors);
    array_free(&listener.rings);
    array_free(&listener.queue.records);
    errno = listener.cause;
    return opened;
}
