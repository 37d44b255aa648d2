/* The process that tare sample or tare stat watches, from its start to its end. */
#ifndef TARE_COLLECT_SAMPLE_TARGET_H
#define TARE_COLLECT_SAMPLE_TARGET_H

#include <signal.h>

#include "collect/sample_store.h"
#include "counters/core/event.h"

typedef ARRAY(pid_t) tid_array;

struct cpu_time {
    double user, system;
};

struct sample_target {
    pid_t pid;
    bool attached; /* it was running already; `child`, if any, only sets the time */
    pid_t child;   /* the command, or 0 */
    char *path;    /* of the command */
    int gate;      /* holds the child back, then brings word of a failed exec */
    bool traced;   /* the child's tracer waits for it */
    bool reaped;
    int wait_status;
    uint64_t start_ns, end_ns;
    struct cpu_time cpu, cpu_before;
    sigset_t waiting_mask; /* lets in SIGCHLD, which is otherwise blocked */
};

/* Starts the command, if there is one, and holds it before exec. */
bool target_open(struct sample_target *target, const struct sample_options *options,
                 struct error *error);
void target_release(struct sample_target *target);
/* Looks whether sampling is over. */
bool target_has_ended(struct sample_target *target);
/* Waits as waitpid does, and notes the child's end. */
pid_t target_wait(struct sample_target *target, pid_t which, int *status, int flags);
/* Kills a child that was never released. Fails if its exec did. */
bool target_close(struct sample_target *target, struct profile *profile, struct error *error);

/* Makes the profile that of a running process: its command, and no environment, which is unknown.
 */
void target_describe(struct profile *profile, pid_t pid);

/* Free with array_free. */
tid_array target_threads(const struct sample_target *target);

struct thread_status {
    char state; /* the letter that ps shows, or 0 if the thread is gone */
    uint64_t faults;
    int processor;
};

struct thread_status thread_status(pid_t pid, pid_t tid);
/* Exact while the thread is stopped. 0 if the kernel does not say. */
uint64_t thread_cpu_ns(pid_t pid, pid_t tid);

/* An event as each kind of core knows it. */
struct sample_event {
    struct event variants[MACHINE_MOST_PMUS];
    size_t count;
};

/* The two ways to sample. Each releases the target and follows it to its end, or fails before
 * releasing it. The first then leaves the cause in errno, for its caller to explain. */
bool sample_by_event(struct sample_target *target, struct sample_store *store,
                     const struct sample_event *event, size_t frequency);
bool sample_by_ptrace(struct sample_target *target, struct sample_store *store, size_t frequency,
                      struct error *error);

#endif
