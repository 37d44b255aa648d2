/* The views of annotated functions. */
#ifndef TARE_RENDER_ANNOTATE_H
#define TARE_RENDER_ANNOTATE_H

#include <stdio.h>

#include "explain/annotate.h"

void annotate_text(FILE *out, const struct profile *profile, const index_array *functions);
void annotate_json(FILE *out, const struct profile *profile, const index_array *functions);

#endif
