#include "profile/calibration.h"

void calibration_free(struct calibration *calibration)
{
    array_each (counter, &calibration->counters)
        array_free(&counter->trials);
    array_free(&calibration->counters);
    array_free(&calibration->checks);
    array_free(&calibration->clocks);
    profile_free(&calibration->exact);
    profile_free(&calibration->native);
    arena_free(&calibration->arena);
}
