#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "render/calibration.h"

enum {
    MOST_ROWS = 9,
    MOST_COLUMNS = 56,
    LEAST_COLUMNS = 16,
    LABEL_WIDTH = 10,
};

static double error_without_faults(const struct trial *trial, const struct counter_fit *fit)
{
    return trial_error(trial) -
           (isnan(fit->per_fault.value) ? 0 : fit->per_fault.value * trial->faults);
}

/* The nearest of `cells` places, for a value from 0 to `span`. */
static size_t cell_of(double value, double span, size_t cells)
{
    return span > 0 ? (size_t)(value / span * (double)(cells - 1) + 0.5) : 0;
}

void calibration_plot(const struct terminal *terminal, const struct counter_trials *counter,
                      const struct counter_fit *fit)
{
    double low = INFINITY, high = -INFINITY, longest = 0;
    array_each (trial, &counter->trials) {
        low = MIN(low, error_without_faults(trial, fit));
        high = MAX(high, error_without_faults(trial, fit));
        longest = MAX(longest, trial->seconds);
    }
    size_t rows = (size_t)MIN(MOST_ROWS, high - low + 1.5);
    size_t columns = MIN(MOST_COLUMNS,
                         MAX(terminal->columns, LEAST_COLUMNS + LABEL_WIDTH + 2) - LABEL_WIDTH - 2);
    char grid[MOST_ROWS][MOST_COLUMNS];
    size_t lengths[MOST_ROWS] = {0};
    memset(grid, ' ', sizeof grid);
    array_each (trial, &counter->trials) {
        size_t row = cell_of(high - error_without_faults(trial, fit), high - low, rows);
        size_t column = cell_of(trial->seconds, longest, columns);
        grid[row][column] = '*';
        lengths[row] = MAX(lengths[row], column + 1);
    }

    fprintf(terminal->out, "%s: error against run time%s\n", counter->name,
            fabs(fit->per_fault.value) > 0 ? ", less the faults' part" : "");
    for (size_t row = 0; row < rows; row++) {
        if (row == 0 || row == rows - 1)
            fprintf(terminal->out, "%+*.0f", LABEL_WIDTH, row ? low : high);
        else
            fprintf(terminal->out, "%*s", LABEL_WIDTH, "");
        fprintf(terminal->out, " |%.*s\n", (int)lengths[row], grid[row]);
    }
    memset(grid[0], '-', columns);
    fprintf(terminal->out, "%*s +%.*s\n", LABEL_WIDTH, "", (int)columns, grid[0]);
    fprintf(terminal->out, "%*s  0%*.3f s\n", LABEL_WIDTH, "", (int)columns - 3, longest);
}
