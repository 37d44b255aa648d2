#include "profile/variation.h"

#include "profile/profile.h"

const char *vary_cause_name(enum vary_cause cause)
{
    static const char *const names[VARY_CAUSE_LIMIT] = {
        [VARY_RANDOM] = "random", [VARY_LAYOUT] = "layout",   [VARY_CLOCK] = "clock",
        [VARY_PID] = "pid",       [VARY_THREADS] = "threads", [VARY_SPIN] = "spin",
        [VARY_OTHER] = "other",
    };
    return names[cause];
}

struct figure variation_figure(const struct profile *profile,
                               const struct profile_function *function, uint64_t instructions)
{
    struct figure figure = figure_count(instructions, SOURCE_EXACT);
    array_each (varying, &profile->variation.functions) {
        if (function && varying->function == (uint32_t)(function - profile->functions.items)) {
            double others = figure.value - (double)function->instructions;
            figure.range = RANGE_OBSERVED;
            figure.low = others + (double)varying->min;
            figure.high = others + (double)varying->max;
            break;
        }
    }
    return figure;
}

void variation_free(struct variation *variation)
{
    array_free(&variation->causes);
    array_free(&variation->functions);
    array_free(&variation->lines);
}
