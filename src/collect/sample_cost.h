/* Private to the sampler: how much of a program's CPU time one sample takes. In a virtual machine
 * that is several percent of the period, which would otherwise pass for the program's own. */
#ifndef TARE_COLLECT_SAMPLE_COST_H
#define TARE_COLLECT_SAMPLE_COST_H

#include <linux/perf_event.h>
#include <stdint.h>

/* Each measures for a few milliseconds. They return nanoseconds, or 0 if they cannot tell. */
uint64_t cost_of_clock_sample(struct perf_event_attr clock);
uint64_t cost_of_ptrace_sample(void);

#endif
