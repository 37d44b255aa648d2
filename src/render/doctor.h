/* The views of `tare doctor`. */
#ifndef TARE_RENDER_DOCTOR_H
#define TARE_RENDER_DOCTOR_H

#include <stdio.h>

#include "explain/doctor.h"

void doctor_text(FILE *out, const struct diagnosis *diagnosis);
void doctor_json(FILE *out, const struct diagnosis *diagnosis);

#endif
