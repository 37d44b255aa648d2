/* The views of a calibration. */
#ifndef TARE_RENDER_CALIBRATION_H
#define TARE_RENDER_CALIBRATION_H

#include <stdio.h>

#include "explain/calibration.h"
#include "render/terminal.h"

void calibration_text(FILE *out, const struct calibration *calibration);
void calibration_json(FILE *out, const struct calibration *calibration);

/* Error against run time, less what the fit puts down to page faults. */
void calibration_plot(const struct terminal *terminal, const struct counter_trials *counter,
                      const struct counter_fit *fit);

#endif
