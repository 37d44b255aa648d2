#include "regions/thread.h"

#include <pthread.h>
#include <string.h>

#include "regions/alloc/allocations.h"
#include "regions/process.h"
#include "regions/system.h"

enum {
    MOST_THREADS = 8192
};

THREAD_LOCAL struct self self;

static struct slots {
    uint64_t serials;
    bool taken[MOST_THREADS];
    struct thread *threads[MOST_THREADS];
} * slots;

static pthread_key_t exit_key;
static bool has_key;

bool thread_is_in_region(void)
{
    return self.thread && self.thread->open;
}

void thread_count_unfinished(void)
{
    for (uint32_t i = 0; self.thread && i < self.thread->open; i++)
        count_problem(PROBLEM_UNFINISHED_PASS);
}

static void detach(void *unused)
{
    (void)unused;
    struct thread *thread = self.thread;
    if (!thread || !thread->serial)
        return;
    struct discretion discretion = discretion_begin();
    self.busy = true;
    thread_count_unfinished();
    watch_close(&thread->watch);
    events_close(&thread->events);
    self.thread = NULL;
    hand_over(thread);
    shared_store(&slots->taken[thread->slot], false);
    self.busy = false;
    discretion_end(discretion);
}

bool threads_start(void)
{
    if (!slots)
        slots = map_wiped_on_fork(sizeof *slots);
    else
        memset(slots, 0, sizeof *slots);
    if (!has_key)
        has_key = pthread_key_create(&exit_key, detach) == 0;
    costs_forget();
    return slots && has_key;
}

void threads_forget(void)
{
    self.thread = NULL;
    self.refused = false;
}

/* Threads that outlive an unloaded plugin must not call into it when they end. */
void threads_stop(void)
{
    if (shared_load(&has_key))
        pthread_key_delete(exit_key);
}

static struct thread *take_slot(void)
{
    for (size_t i = 0; i < MOST_THREADS; i++) {
        if (shared_load(&slots->taken[i]) ||
            __atomic_exchange_n(&slots->taken[i], true, __ATOMIC_ACQUIRE))
            continue;
        if (!slots->threads[i])
            slots->threads[i] = map_wiped_on_fork(sizeof(struct thread));
        if (slots->threads[i])
            slots->threads[i]->slot = i;
        else
            shared_store(&slots->taken[i], false);
        return slots->threads[i];
    }
    return NULL;
}

static struct thread *prepare(void)
{
    struct thread *thread = take_slot();
    if (!thread) {
        count_problem(PROBLEM_TOO_MANY_THREADS);
        self.refused = true;
        return NULL;
    }
    take_over(thread);
    memset(thread, 0, offsetof(struct thread, frames));
    watch_open(&thread->watch);
    events_open(&thread->events);
    thread->allocations = thread_allocations();
    thread->serial = __atomic_add_fetch(&slots->serials, 1, __ATOMIC_RELAXED);
    pthread_setspecific(exit_key, thread);
    return thread;
}

struct thread *thread_attach(void)
{
    if (self.refused)
        return NULL;
    if (self.busy) {
        if (self.thread && self.thread->serial)
            count_problem(PROBLEM_REENTERED);
        return NULL;
    }
    if (!process_start())
        return NULL;
    struct discretion discretion = discretion_begin();
    self.busy = true;
    struct thread *thread = self.thread = prepare();
    self.busy = false;
    if (thread)
        costs_find(thread);
    discretion_end(discretion);
    return thread;
}
