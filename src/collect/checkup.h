/* Tries each of tare's ways of measuring, and notes what happened. */
#ifndef TARE_COLLECT_CHECKUP_H
#define TARE_COLLECT_CHECKUP_H

#include "base/error.h"
#include "counters/core/obstacle.h"

enum {
    CHECKUP_LOOP_PASSES = 1000000
};

/* An event counted over a loop. */
struct trial {
    struct event event;
    int error; /* an errno, or 0 */
    struct reading reading;
};

struct checkup {
    struct machine machine;
    struct permissions permissions;
    struct trial instructions, cycles, kernel_mode, speculative_locks;
    int page_error;           /* from mapping a counter's page */
    bool user_reads;          /* one worked */
    long user_access;         /* arm64's kernel.perf_user_access, or -1 */
    char uncore_missing[512]; /* why no memory controller can be counted, or empty */
    bool libpfm;
    int ptrace_error;
    long ptrace_scope; /* Yama's, or 0 */
    bool translates;
    struct error translator_error;
};

void checkup_run(struct checkup *checkup);

#endif
