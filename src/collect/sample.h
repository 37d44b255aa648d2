/* Finds where a program's native time goes, by noting where it is many times a second. */
#ifndef TARE_COLLECT_SAMPLE_H
#define TARE_COLLECT_SAMPLE_H

#include <sys/types.h>

#include "base/error.h"
#include "profile/profile.h"

struct timed_sample {
    uint64_t nanoseconds; /* since the program started */
    uint64_t weight;
    uint32_t site; /* in profile->sampling.sites */
};

#define TIMELINE_MOST_SAMPLES 65536U

/* Samples in order of time. A long run's are thinned evenly, so that memory stays bounded. */
typedef struct {
    ARRAY(struct timed_sample);
    uint64_t taken;        /* with those that were thinned out */
    uint64_t start_ns;     /* of the program, on the monotonic clock */
    _Atomic int processor; /* where it ran lately; another thread may read this meanwhile */
    bool is_refused;       /* every way to sample was, and the program ran without */
    unsigned halvings;     /* about one sample in 2 to this power is kept */
} sample_timeline;

void timeline_add(sample_timeline *timeline, struct timed_sample sample);

struct sample_options {
    char *const *command; /* argv, ending in NULL; with `pid` it may be empty */
    pid_t pid;            /* if not 0, this is sampled instead, for as long as the command runs */
    const char *event;    /* NULL for cycles, else the CPU clock, else ptrace */
    size_t frequency;     /* samples a second of each running thread; 0 for the default */
    /* If set, called in the child just before exec: to redirect its streams, for instance. */
    void (*before_exec)(void *context);
    void *context;
    /* If set, gets the samples too, and the caller frees it. Time then leaves out their cost. */
    sample_timeline *timeline;
};

/* Samples user mode in the command, its threads and its children. Takes a profile with no modules
 * yet. Fills in its sampling, modules, functions (with their code), exit, signal, warnings, and the
 * totals seconds, cpu_seconds, user_seconds, system_seconds and samples. On failure,
 * error->status is 125, 126 or 127. */
bool sample_program(const struct sample_options *options, struct profile *profile,
                    struct error *error);

#endif
