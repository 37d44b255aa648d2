#include "counters/core/event.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_RAW_CODE = 16,
    PMU_TYPE_SHIFT = 32, /* in the config of a generic event on a hybrid processor */
};

unsigned event_modes(const char *letters)
{
    if (letters[strspn(letters, "uk")])
        return 0;
    return (strchr(letters, 'u') ? MODE_USER : 0U) | (strchr(letters, 'k') ? MODE_KERNEL : 0U);
}

static unsigned usual_modes(const struct event *event)
{
    return event->hardware ? MODE_USER : MODE_USER | MODE_KERNEL;
}

void event_set_modes(struct event *event, unsigned modes)
{
    if (!modes)
        modes = usual_modes(event);
    event->attr.exclude_user = !(modes & MODE_USER);
    event->attr.exclude_kernel = !(modes & MODE_KERNEL);
    event->attr.exclude_hv = modes != (MODE_USER | MODE_KERNEL);
}

static void name_event(struct event *event, const char *name, unsigned modes)
{
    static const char *const suffixes[] = {"", ":u", ":k", ":uk"};
    bool usual = modes == usual_modes(event) || event->nanoseconds;

    snprintf(event->name, sizeof event->name, "%.*s%s", (int)(sizeof event->name - sizeof ":uk"),
             name, suffixes[usual ? 0 : modes]);
}

static bool read_raw_code(const char *name, __u64 *code)
{
    if (name[0] != 'r')
        return false;
    const char *digits = name + (strncmp(name, "r0x", 3) == 0 ? 3 : 1);
    size_t length = strspn(digits, "0123456789abcdefABCDEF");
    *code = strtoull(digits, NULL, 16);
    return length && length <= LONGEST_RAW_CODE && !digits[length];
}

static int encode(const struct machine *machine, const struct core_pmu *pmu,
                  const struct catalog_row *row, struct event *event)
{
    const struct catalog_row *code = catalog_find(ROW_CODE, pmu->model, row->name);
    struct perf_event_attr *attr = &event->attr;

    attr->config = code ? code->config[0] : row->config[0];
    if (code) {
        attr->config1 = code->config[1];
    } else if (row->origin == ORIGIN_SOFTWARE) {
        attr->type = PERF_TYPE_SOFTWARE;
        event->hardware = false;
        event->nanoseconds =
            attr->config == PERF_COUNT_SW_TASK_CLOCK || attr->config == PERF_COUNT_SW_CPU_CLOCK;
    } else if (row->origin == ORIGIN_HARDWARE || row->origin == ORIGIN_CACHE) {
        attr->type = row->origin == ORIGIN_CACHE ? PERF_TYPE_HW_CACHE : PERF_TYPE_HARDWARE;
        if (machine->pmu_count > 1)
            attr->config |= (uint64_t)pmu->type << PMU_TYPE_SHIFT;
    } else {
        return row->origin == ORIGIN_UNCORE ? -EXDEV : -EOPNOTSUPP;
    }
    return 0;
}

int event_lookup(const struct machine *machine, size_t pmu, const char *text, struct event *event)
{
    char name[EVENT_NAME_SIZE];
    size_t length = strcspn(text, ":");
    unsigned modes = text[length] ? event_modes(text + length + 1) : 0;

    *event = (struct event){.attr = {.size = sizeof event->attr, .type = machine->pmus[pmu].type},
                            .hardware = true};
    if (length >= sizeof name || (text[length] && !modes))
        return -ENOENT;
    memcpy(name, text, length);
    name[length] = '\0';

    const struct catalog_row *row = catalog_event(name);
    if (!row && !read_raw_code(name, &event->attr.config))
        return -ENOENT;
    int result = row ? encode(machine, &machine->pmus[pmu], row, event) : 0;
    event_set_modes(event, modes);
    name_event(event, row ? row->name : name, modes);
    return result;
}
