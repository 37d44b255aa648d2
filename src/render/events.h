/* The views of `tare events`. */
#ifndef TARE_RENDER_EVENTS_H
#define TARE_RENDER_EVENTS_H

#include <stdio.h>

#include "collect/event_survey.h"

void events_text(FILE *out, const struct event_survey *survey);
void events_json(FILE *out, const struct event_survey *survey);
void models_text(FILE *out);
void models_json(FILE *out);

#endif
