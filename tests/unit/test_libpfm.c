/* Our codes are libpfm4's, wherever it knows the model and is right. */
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "counters/core/catalog.h"
#include "counters/vendor.h"

enum {
    SKIPPED = 77,
    FAILED = 255,
    FEWEST_COMPARED = 120,
};

/* What libpfm 4.13 gives in place of Intel's published code. */
static const struct {
    const char *name;
    uint64_t config;
} known_errors[] = {
    {"TOPDOWN:BACKEND_BOUND_SLOTS", 0x0200},
    {"TOPDOWN:MEMORY_BOUND_SLOTS", 0x1000},
    {"L3_LAT_CACHE:MISS", 0x012e},
};

static bool agrees(const struct catalog_row *row, struct vendor_code code)
{
    for (size_t i = 0; i < LENGTH(known_errors); i++)
        if (strcmp(row->text, known_errors[i].name) == 0 && code.config == known_errors[i].config)
            return true;
    return code.config == row->config[0] && code.config1 == row->config[1];
}

static void count_event(void *count, const char *name, const char *description)
{
    (void)name, (void)description;
    ++*(size_t *)count;
}

/* Returns how many it compared. */
static int compare(const struct cpu_model *model)
{
    size_t known = 0;
    int compared = 0, wrong = 0;

    vendor_assume(model->libpfm);
    vendor_each(count_event, &known);
    if (!known)
        printf("%s: this libpfm4 has no table\n", model->name);
    for (const struct catalog_row *row = catalog_rows; known && row->name; row++) {
        struct vendor_code code = {0};
        if (!row->text || row->kind != ROW_CODE || catalog_find(ROW_CODE, model, row->name) != row)
            continue;
        compared++;
        if ((!vendor_encode(row->text, &code) || !agrees(row, code)) && ++wrong)
            printf("%s: %s is %#lx,%#lx here and %#lx,%#lx in libpfm4\n", model->name, row->text,
                   row->config[0], row->config[1], code.config, code.config1);
    }
    return wrong ? FAILED : compared;
}

int main(void)
{
    int compared = 0, failed = 0, status = 0;

    setvbuf(stdout, NULL, _IONBF, 0);
    /* libpfm4 picks its table once, so each model takes a process. */
    for (const struct cpu_model *model = cpu_models; model->name; model++) {
        if (fork() == 0)
            _exit(compare(model));
        if (wait(&status) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) == FAILED)
            failed++;
        else
            compared += WEXITSTATUS(status);
    }
    printf("%d codes agree, and %d models do not\n", compared, failed);
#ifndef __x86_64__
    if (!failed && compared < FEWEST_COMPARED) {
        puts("skipped: libpfm4 has the x86 tables only on x86");
        return SKIPPED;
    }
#endif
    return failed || compared < FEWEST_COMPARED;
}
