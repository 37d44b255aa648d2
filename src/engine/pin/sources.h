/* What the files of this directory share. A function that takes a call makes it, without the
 * engine's lock, and returns its result. */
#ifndef TARE_ENGINE_PIN_SOURCES_H
#define TARE_ENGINE_PIN_SOURCES_H

#include <time.h>

#include "engine/core/recorder.h"
#include "engine/pin/pin.h"

#define SECOND INT64_C(1000000000)
#define MILLISECOND INT64_C(1000000)
#define MICROSECOND INT64_C(1000)

static inline void note_unpinned(enum unpinned what)
{
    if (!(ledger->pins.unpinned & what))
        ledger->pins.unpinned |= what;
}

/* random.c */
uint64_t random_mix(uint64_t value);
uint64_t random_draw(struct thread *thread);
void random_fill(struct thread *thread, uint64_t address, uint64_t size);
long random_get(struct call *call);
long random_read(struct call *call);
long random_transfer(struct call *call);
void random_forget_descriptors(uint32_t first, uint32_t last);

/* tasks.c */
static inline struct pin_task *process_task(const struct thread *thread)
{
    return &ledger->pins.tasks[thread->lineage.process];
}

void task_register(uint16_t task, int id);
uint16_t task_with_id(long id); /* 0 if it is not of this run */
long task_clone(struct call *call);
long task_wait(struct call *call);

/* clock.c. Times are nanoseconds since the run began, unless they are called real. */
int64_t clock_tick(const struct thread *thread);
void clock_advance_to(const struct thread *thread, int64_t time);
int64_t clock_origin(int clock); /* what the clock reads at time 0 */
int64_t clock_real(int clock);
long clock_read(struct call *call);
long clock_usage(struct call *call);
void clock_disguise_usage(uint64_t address, int64_t busy);

static inline struct timespec timespec_of(int64_t time)
{
    return (struct timespec){time / SECOND, time % SECOND};
}

/* Reads a timespec, or with MICROSECOND a timeval. Negative if it is absent, invalid or so far off
 * that it means never. */
int64_t read_time(uint64_t address, int64_t unit);

/* waits.c: takes any call, and looks after those with a timeout. */
long wait_in_virtual_time(struct call *call);

/* timers.c */
long timer_set(struct call *call);
void timer_forget(long setting_call, uint64_t id);
bool timers_are_set(void);
void timers_catch_up(const struct thread *thread); /* with the engine's lock */

/* pid.c: takes any call, and has `make` make it with the kernel's ids. */
long pid_translate(struct call *call, long (*make)(struct call *));

#endif
