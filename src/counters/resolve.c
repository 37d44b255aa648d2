#include "counters/resolve.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "counters/core/obstacle.h"
#include "counters/sysfs.h"
#include "counters/vendor.h"

struct resolver {
    const struct machine *machine;
    struct arena *arena;
    struct resolved_event *resolved;
    struct error *error;
};

static void set_missing(struct resolver *r, const struct event *event, int error)
{
    char text[sizeof(struct obstacle)];

    array_free(&r->resolved->parts);
    r->resolved->missing =
        arena_strdup(r->arena, obstacle_text(text, sizeof text, r->machine, event, error));
}

static void add_part(struct resolver *r, struct event event, int cpu)
{
    snprintf(event.name, sizeof event.name, "%s", r->resolved->name);
    array_push(&r->resolved->parts, (struct event_part){event, cpu});
}

/* Any other processor of the socket would count the same traffic again. */
static bool add_socket_parts(struct resolver *r, const char *pmu, struct event event)
{
    cpu_array cpus = sysfs_cpus(r->machine->root, pmu);
    bool any = cpus.count > 0;

    array_each (cpu, &cpus)
        add_part(r, event, *cpu);
    array_free(&cpus);
    return any;
}

static void add_uncore_row(struct resolver *r, const struct catalog_row *row)
{
    text_array pmus = sysfs_pmus(r->machine->root, row->pmu, r->arena);
    struct event event = {.hardware = true};
    struct error absent;

    array_each (pmu, &pmus)
        if (sysfs_encode(r->machine->root, *pmu, row->text, &event.attr, &absent))
            add_socket_parts(r, *pmu, event);
    array_free(&pmus);
}

static void resolve_uncore(struct resolver *r, const char *name)
{
    for (const struct catalog_row *row = catalog_rows; row->name; row++)
        if (row->kind == ROW_UNCORE && strcmp(row->name, name) == 0 &&
            catalog_applies(row, r->machine->pmus[0].model))
            add_uncore_row(r, row);
    if (r->resolved->parts.count)
        return;
    r->resolved->missing =
        r->machine->id.virtual_machine
            ? "this virtual machine shows no memory controller's PMU; run on the host, or use "
              "tare memory for an estimate"
            : "the kernel shows no memory controller's PMU with this event; try sudo modprobe "
              "intel-uncore, amd-uncore or arm-cmn, or see: tare events";
}

/* The kernel would count these, and always get 0. */
static bool happens_only_in_kernel(const struct event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.exclude_kernel &&
           (event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            event->attr.config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool resolve_portable(struct resolver *r, const char *text)
{
    const struct catalog_row *row = catalog_event(arena_text(r->arena, text, strcspn(text, ":")));

    for (size_t pmu = 0; pmu < r->machine->pmu_count; pmu++) {
        struct event event;
        int result = event_lookup(r->machine, pmu, text, &event);
        if (result == -ENOENT)
            return false;
        r->resolved->name = result == -EXDEV ? row->name : arena_strdup(r->arena, event.name);
        r->resolved->scale = event.nanoseconds ? 1e-9 : 1;
        if (result == -EXDEV)
            resolve_uncore(r, row->name);
        else if (result)
            set_missing(r, &event, result);
        else if (happens_only_in_kernel(&event))
            r->resolved->missing = "it happens only in kernel mode; leave out :u";
        else
            add_part(r, event, -1);
        /* A raw code means something else on another kind of core. */
        if (result || !event.hardware || !row)
            break;
        const struct catalog_row *code =
            catalog_find(ROW_CODE, r->machine->pmus[pmu].model, row->name);
        if (code && code->note)
            r->resolved->note = code->note;
    }
    return true;
}

static bool is_core_pmu(const struct machine *machine, const char *name)
{
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (strcmp(machine->pmus[i].name, name) == 0)
            return true;
    return false;
}

static bool resolve_terms(struct resolver *r, const char *text)
{
    char *rest = arena_strdup(r->arena, text);
    const char *pmu = strsep(&rest, "/"), *terms = strsep(&rest, "/");
    struct event event = {.hardware = true};
    bool core = is_core_pmu(r->machine, pmu);

    if (rest && *rest == ':')
        rest++;
    if (!*pmu || !*terms || !rest || (*rest && !event_modes(rest)))
        return fail(r->error, "cannot read the event '%s'; write PMU/TERMS/, then u, k or neither",
                    text);
    if (core && !r->machine->has_pmu) {
        set_missing(r, &event, ENOENT);
        return true;
    }
    if (!sysfs_encode(r->machine->root, pmu, terms, &event.attr, r->error))
        return false;
    r->resolved->scale = sysfs_scale(r->machine->root, pmu, terms);
    /* Other PMUs refuse the exclude bits. */
    if (core || *rest)
        event_set_modes(&event, event_modes(rest));
    if (!add_socket_parts(r, pmu, event))
        add_part(r, event, -1);
    return true;
}

/* Our tables come before libpfm4's, which lack some models and have a few codes wrong. */
static bool resolve_listed_vendor_name(struct resolver *r, const char *text)
{
    char *name = arena_strdup(r->arena, text);

    for (char *dot = name; (dot = strchr(dot, '.'));)
        *dot = ':';
    char *last = strrchr(name, ':');
    unsigned modes = last ? event_modes(last + 1) : 0;
    if (modes)
        *last = '\0';
    for (size_t pmu = 0; pmu < r->machine->pmu_count; pmu++)
        for (const struct catalog_row *row = catalog_rows; row->name; row++) {
            struct event event;
            if (row->kind != ROW_CODE || !row->text || !catalog_same_name(row->text, name) ||
                catalog_find(ROW_CODE, r->machine->pmus[pmu].model, row->name) != row)
                continue;
            event_lookup(r->machine, pmu, row->name, &event);
            event_set_modes(&event, modes);
            add_part(r, event, -1);
        }
    return r->resolved->parts.count > 0;
}

static bool resolve_vendor_name(struct resolver *r, const char *text)
{
    struct vendor_code code;

    if (!vendor_encode(text, &code))
        return false;
    struct event event = {.attr = {.size = sizeof event.attr,
                                   .type = code.type,
                                   .config = code.config,
                                   .config1 = code.config1},
                          .hardware =
                              code.type != PERF_TYPE_SOFTWARE && code.type != PERF_TYPE_TRACEPOINT};
    if (event.hardware)
        event_set_modes(&event, (code.user ? MODE_USER : 0U) | (code.kernel ? MODE_KERNEL : 0U));
    add_part(r, event, -1);
    return true;
}

static bool resolve(struct resolver *r, const char *text)
{
    const char *colon = strchr(text, ':');

    if (strchr(text, '/'))
        return resolve_terms(r, text);
    if (resolve_portable(r, text))
        return true;
    if (colon && catalog_event(arena_text(r->arena, text, (size_t)(colon - text))))
        return fail(r->error, "unknown modifier in '%s'; use :u, :k or :uk", text);
    /* libpfm4 would quietly stop at a comma. */
    return (!strchr(text, ',') &&
            (resolve_listed_vendor_name(r, text) || resolve_vendor_name(r, text))) ||
           event_unknown(text, r->error);
}

bool event_resolve(const struct machine *machine, const char *text, struct arena *arena,
                   struct resolved_event *resolved, struct error *error)
{
    *resolved = (struct resolved_event){.name = arena_strdup(arena, text), .scale = 1};
    if (!resolve(&(struct resolver){machine, arena, resolved, error}, text))
        return false;
    array_each (part, &resolved->parts)
        if (part->event.hardware && part->cpu < 0 && resolved->parts.count < machine->pmu_count)
            resolved->note = "counts on one kind of core only, and is not scaled";
    return true;
}
