/* What a checkup means: what works, why the rest does not, and the command that fixes it. */
#ifndef TARE_EXPLAIN_DOCTOR_H
#define TARE_EXPLAIN_DOCTOR_H

#include "base/alloc.h"
#include "base/array.h"
#include "collect/checkup.h"

struct check {
    const char *name;
    bool ok;
    const char *detail;
    const char *fix; /* NULL if ok */
};

struct diagnosis {
    struct arena arena;
    const char *summary;
    ARRAY(struct check) checks;
};

void diagnose(struct diagnosis *diagnosis, const struct checkup *checkup);
void diagnosis_free(struct diagnosis *diagnosis);

#endif
