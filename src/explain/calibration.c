#include "explain/calibration.h"

#include <math.h>
#include <sys/param.h>

/* A slope is real if it is this many standard errors above 0. */
#define SIGNIFICANCE 4
/* Processors add one for each interrupt or fault, and some two. */
#define LEAST_PER_INTERRUPT 0.5
#define MOST_PER_INTERRUPT 3.0

enum variable {
    SECONDS,
    INTERRUPTS,
    FAULTS,
    ERROR,
};

struct plane {
    double constant, residual;
    struct slope along, per_fault;
};

struct trials {
    const struct trial *items;
    size_t count;
};

double trial_error(const struct trial *trial)
{
    return (double)(int64_t)(trial->measured - trial->expected);
}

static double value_of(const struct trial *trial, enum variable variable)
{
    const double values[] = {trial->seconds, trial->interrupts, trial->faults, trial_error(trial)};
    return values[variable];
}

/* Taken from the first value, so that a variable that never changes has exactly no spread. */
static double mean(struct trials trials, enum variable variable)
{
    double first = value_of(trials.items, variable), sum = 0;
    for (size_t i = 0; i < trials.count; i++)
        sum += value_of(&trials.items[i], variable) - first;
    return first + sum / (double)trials.count;
}

static double centred_product(struct trials trials, enum variable a, enum variable b)
{
    double mean_a = mean(trials, a), mean_b = mean(trials, b), sum = 0;
    for (size_t i = 0; i < trials.count; i++)
        sum += (value_of(&trials.items[i], a) - mean_a) * (value_of(&trials.items[i], b) - mean_b);
    return sum;
}

/* Least squares of the error on `x` and faults. One that does not vary, or faults that vary only
 * with x, are left out by giving them no products and a unit spread. */
static struct plane fit_plane(struct trials trials, enum variable x)
{
    double xx = centred_product(trials, x, x), ff = centred_product(trials, FAULTS, FAULTS);
    bool has_x = xx > 0;
    double xf = has_x ? centred_product(trials, x, FAULTS) : 0;
    bool has_faults = ff > 0 && (!has_x || xf * xf < (1 - 1e-9) * xx * ff);
    double xe = has_x ? centred_product(trials, x, ERROR) : 0;
    double fe = has_faults ? centred_product(trials, FAULTS, ERROR) : 0;
    xx = has_x ? xx : 1;
    ff = has_faults ? ff : 1;
    xf = has_faults ? xf : 0;

    double determinant = xx * ff - xf * xf;
    double a = (xe * ff - fe * xf) / determinant, b = (fe * xx - xe * xf) / determinant;
    double unexplained = centred_product(trials, ERROR, ERROR) - a * xe - b * fe;
    double freedom = (double)trials.count - 1 - has_x - has_faults;
    double residual = freedom > 0 ? sqrt(MAX(0, unexplained) / freedom) : NAN;
    const struct slope unknown = {NAN, NAN};
    return (struct plane){
        .constant =
            mean(trials, ERROR) - (has_x ? a * mean(trials, x) : 0) - b * mean(trials, FAULTS),
        .residual = residual,
        .along = has_x ? (struct slope){a, residual * sqrt(ff / determinant)} : unknown,
        .per_fault = has_faults ? (struct slope){b, residual * sqrt(xx / determinant)} : unknown,
    };
}

static bool is_real(struct slope slope)
{
    return slope.value > SIGNIFICANCE * slope.standard_error;
}

static bool is_about_one_each(struct slope slope, double interrupts_per_unit)
{
    double each = slope.value / interrupts_per_unit;
    return is_real(slope) && each >= LEAST_PER_INTERRUPT && each <= MOST_PER_INTERRUPT;
}

/* To the processor a page fault is an interrupt too. It alone is evidence only if the time has no
 * effect that interrupts fail to explain. */
static bool grows_with_interrupts(const struct counter_fit *fit, double timer_rate)
{
    return is_about_one_each(fit->per_interrupt, 1) ||
           is_about_one_each(fit->per_second, timer_rate) ||
           (is_about_one_each(fit->per_fault, 1) &&
            (isnan(timer_rate) || !is_real(fit->per_second)));
}

struct counter_fit counter_fit(const struct trial *trials, size_t count, double timer_rate)
{
    struct plane by_time = fit_plane((struct trials){trials, count}, SECONDS);
    struct counter_fit fit = {
        .constant = by_time.constant,
        .per_second = by_time.along,
        .per_fault = by_time.per_fault,
        .residual = by_time.residual,
        .per_interrupt = fit_plane((struct trials){trials, count}, INTERRUPTS).along,
        .per_timer_tick = timer_rate > 0 ? by_time.along.value / timer_rate : NAN,
        .least_error = INFINITY,
        .greatest_error = -INFINITY,
    };
    for (size_t i = 0; i < count; i++) {
        fit.least_error = MIN(fit.least_error, trial_error(&trials[i]));
        fit.greatest_error = MAX(fit.greatest_error, trial_error(&trials[i]));
    }
    if (fit.least_error == fit.greatest_error)
        fit.verdict = fit.least_error == 0 ? COUNTER_EXACT : COUNTER_CONSTANT_OFFSET;
    else if (grows_with_interrupts(&fit, timer_rate))
        fit.verdict = COUNTER_GROWS_WITH_INTERRUPTS;
    else
        fit.verdict = COUNTER_NOISY;
    return fit;
}

const char *counter_verdict_name(enum counter_verdict verdict)
{
    static const char *const names[] = {"exact", "constant offset", "grows with interrupts",
                                        "noisy"};
    return names[verdict];
}

struct counter_fit calibration_fit(const struct calibration *calibration,
                                   const struct counter_trials *counter)
{
    const struct slope unknown = {NAN, NAN};
    if (!counter->trials.count)
        return (struct counter_fit){NAN, unknown, unknown, NAN,          unknown,
                                    NAN, NAN,     NAN,     COUNTER_NOISY};
    return counter_fit(counter->trials.items, counter->trials.count,
                       calibration->timer_rate.missing ? NAN : calibration->timer_rate.value);
}

static double total_or_nan(const struct profile *profile, const char *name)
{
    const struct figure *total = profile_total(profile, name);
    return total && !total->missing ? total->value : NAN;
}

bool program_error(const struct calibration *calibration, const struct counter_trials *counter,
                   struct program_error *error)
{
    const struct figure *exact = profile_total(&calibration->exact, counter->name);
    const struct figure *pmu = profile_total(&calibration->native, counter->name);
    if (counter->source != SOURCE_PMU || !pmu || (!exact && !calibration->why_not_exact))
        return false;
    struct counter_fit fit = calibration_fit(calibration, counter);
    *error = (struct program_error){
        .exact = calibration->why_not_exact ? figure_missing(calibration->why_not_exact) : *exact,
        .pmu = counter->missing ? figure_missing(counter->missing) : *pmu,
        .predicted = fit.constant +
                     fit.per_second.value * total_or_nan(&calibration->native, "cpu_seconds") +
                     fit.per_fault.value * total_or_nan(&calibration->native, "page_faults"),
    };
    error->observed =
        error->exact.missing || error->pmu.missing ? NAN : error->pmu.value - error->exact.value;
    return true;
}
