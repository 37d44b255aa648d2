/* What a counter's errors on programs of known count say about it. */
#ifndef TARE_EXPLAIN_CALIBRATION_H
#define TARE_EXPLAIN_CALIBRATION_H

#include "profile/calibration.h"

enum counter_verdict {
    COUNTER_EXACT,
    COUNTER_CONSTANT_OFFSET,
    COUNTER_GROWS_WITH_INTERRUPTS,
    COUNTER_NOISY,
};

/* Both are NaN if the runs do not differ in this respect. */
struct slope {
    double value, standard_error;
};

struct counter_fit {
    /* error = constant + per_second x seconds + per_fault x faults, give or take `residual` */
    double constant;
    struct slope per_second, per_fault;
    double residual; /* a standard deviation */
    /* From a second fit, to each run's own number of interrupts in place of its time. */
    struct slope per_interrupt;
    double per_timer_tick; /* per_second over the timer's rate, or NaN */
    double least_error, greatest_error;
    enum counter_verdict verdict;
};

/* Takes at least one trial. `timer_rate` is in interrupts a second, or NaN if it is unknown. */
struct counter_fit counter_fit(const struct trial *trials, size_t count, double timer_rate);
double trial_error(const struct trial *trial);
const char *counter_verdict_name(enum counter_verdict verdict);

/* For one of a calibration's counters. Every number is NaN if that is missing. */
struct counter_fit calibration_fit(const struct calibration *calibration,
                                   const struct counter_trials *counter);

/* A counter on the user's program. */
struct program_error {
    struct figure exact, pmu;
    double observed;  /* the difference of those two, or NaN */
    double predicted; /* by the fit, from the program's time and faults, or NaN */
};

/* False if that counter was not tried on the program. */
bool program_error(const struct calibration *calibration, const struct counter_trials *counter,
                   struct program_error *error);

#endif
