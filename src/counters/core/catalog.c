#include "counters/core/catalog.h"

#include <string.h>

/* Not tolower, which obeys the locale of the program that libtare is in. */
static int folded(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A' + 'a';
    return letter == '-' ? '_' : letter;
}

bool catalog_same_name(const char *a, const char *b)
{
    for (; folded(*a) == folded(*b); a++, b++)
        if (!*a)
            return true;
    return false;
}

const struct cpu_model *catalog_model_named(const char *name)
{
    for (const struct cpu_model *model = cpu_models; model->name; model++)
        if (catalog_same_name(model->name, name) || catalog_same_name(model->libpfm, name))
            return model;
    return NULL;
}

const struct cpu_model *catalog_model_of(const char *vendor, unsigned family, unsigned model)
{
    for (const struct cpu_id_range *range = cpu_id_ranges; range->vendor; range++)
        if (range->family == family && range->first_model <= model && model <= range->last_model &&
            strcmp(range->vendor, vendor) == 0)
            return range->model;
    return NULL;
}

bool catalog_applies(const struct catalog_row *row, const struct cpu_model *model)
{
    while (model && model != row->model)
        model = model->like;
    return model == row->model;
}

const struct catalog_row *catalog_find(enum row_kind kind, const struct cpu_model *model,
                                       const char *name)
{
    for (;; model = model->like) {
        for (const struct catalog_row *row = catalog_rows; row->name; row++)
            if (row->kind == kind && row->model == model && catalog_same_name(row->name, name))
                return row;
        if (!model)
            return NULL;
    }
}

const struct catalog_row *catalog_event(const char *name)
{
    const struct catalog_row *event = catalog_find(ROW_EVENT, NULL, name);
    const struct catalog_row *alias = event ? NULL : catalog_find(ROW_ALIAS, NULL, name);

    return alias ? catalog_find(ROW_EVENT, NULL, alias->text) : event;
}
