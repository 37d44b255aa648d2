/* Remarks under a table, too long for a cell: each once, after the names that it is about. */
#ifndef TARE_RENDER_REMARKS_H
#define TARE_RENDER_REMARKS_H

#include <stdio.h>

#include "base/alloc.h"
#include "base/array.h"

struct remark {
    const char *text;
    text_array names;
};

typedef ARRAY(struct remark) remark_array;

/* Keeps the two pointers. Text that is NULL adds nothing. */
void remarks_add(remark_array *remarks, const char *name, const char *text);
/* Prints them, each under "LABEL: NAMES", and frees them. */
void remarks_finish(remark_array *remarks, FILE *out, const char *label);

#endif
