#include "memory/team.h"

#include <errno.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/alloc.h"

enum {
    HUGE_PAGE = 2 << 20,
    STACK_BYTES = 256 << 10,
};

static void *run_member(void *argument)
{
    struct member *member = argument;
    struct team *team = member->team;
    cpu_set_t own = {0};
    CPU_SET((size_t)team->cpus[member->index], &own);
    /* Where a sandbox refuses this, the figures are only noisier. */
    sched_setaffinity(0, sizeof own, &own);
    pthread_mutex_lock(&team->gate);
    pthread_mutex_unlock(&team->gate);
    if (team->complete)
        team->work(member);
    return NULL;
}

/* Returns 0 or an errno. */
static int run_members(struct team *team, char *memory, size_t stride)
{
    struct member *members = xcalloc(team->size, sizeof *members);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_mutex_init(&team->gate, NULL);
    pthread_barrier_init(&team->barrier, NULL, (unsigned)team->size);

    pthread_mutex_lock(&team->gate);
    size_t started = 0;
    int cause = 0;
    while (started < team->size && !cause) {
        struct member *member = &members[started];
        *member = (struct member){team, started, .memory = memory + started * stride};
        cause = pthread_create(&member->thread, &attributes, run_member, member);
        started += !cause;
    }
    team->complete = !cause;
    pthread_mutex_unlock(&team->gate);
    while (started)
        pthread_join(members[--started].thread, NULL);

    pthread_barrier_destroy(&team->barrier);
    pthread_mutex_destroy(&team->gate);
    pthread_attr_destroy(&attributes);
    free(members);
    return cause;
}

bool team_run(struct team *team, struct error *error)
{
    size_t stride = (team->bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    size_t size = stride * team->size + HUGE_PAGE;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return fail(error, "cannot map %zu MiB to measure memory with: %s; raise the memory limit",
                    size >> 20, strerror(errno));
    /* With small pages, misses in the TLB would blur the caches' edges. */
    madvise(memory, size, MADV_HUGEPAGE);
    int cause = run_members(team, memory + (-(uintptr_t)memory & (HUGE_PAGE - 1)), stride);
    munmap(memory, size);
    return !cause ||
           fail(error, "cannot start %zu threads to measure memory with: %s; raise ulimit -u",
                team->size, strerror(cause));
}

void team_meet(const struct member *member)
{
    pthread_barrier_wait(&member->team->barrier);
}
