/* Prints what 100,000 more passes of a loop add to an event, as PAPI or libpfm4 counts it. */
#include <papi.h>
#include <perfmon/pfmlib_perf_event.h>

#include "cases.h"
#include "known_loop.h"

#define PASSES 100000

COUNTED static long long papi_around(int set, uint64_t passes)
{
    long long before = 0, after = 0, stopped = 0;

    CHECK(PAPI_start(set) == PAPI_OK && PAPI_read(set, &before) == PAPI_OK);
    known_loop(passes);
    CHECK(PAPI_read(set, &after) == PAPI_OK && PAPI_stop(set, &stopped) == PAPI_OK);
    CHECK(before < after && after < stopped && stopped < after + PASSES);
    return after - before;
}

static void papi(void)
{
    int set = PAPI_NULL;

    CHECK(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    if (PAPI_get_component_info(0)->disabled) {
        printf("disabled: %s\n", PAPI_get_component_info(0)->disabled_reason);
        return;
    }
    CHECK(PAPI_create_eventset(&set) == PAPI_OK);
    if (PAPI_add_named_event(set, arguments[2]) != PAPI_OK) {
        puts("no such event");
        return;
    }
    papi_around(set, 1);
    printf("%lld\n", papi_around(set, 2 * PASSES) - papi_around(set, PASSES));
}

COUNTED static uint64_t read_around(int fd, uint64_t passes)
{
    uint64_t before = 0, after = 0;

    CHECK(read(fd, &before, sizeof before) == sizeof before);
    known_loop(passes);
    CHECK(read(fd, &after, sizeof after) == sizeof after);
    return after - before;
}

static void libpfm(void)
{
    struct perf_event_attr attr = {0};
    pfm_perf_encode_arg_t encoding = {.attr = &attr, .size = sizeof encoding};

    CHECK(pfm_initialize() == PFM_SUCCESS);
    CHECK(pfm_get_os_event_encoding(arguments[2], PFM_PLM3, PFM_OS_PERF_EVENT, &encoding) ==
          PFM_SUCCESS);
    int fd = perf_event_open(&attr, 0, -1, -1, 0);
    read_around(fd, 1);
    printf("%lu\n", read_around(fd, 2 * PASSES) - read_around(fd, PASSES));
}

/* Whether PAPI, whose presets are by processor, has this one here at all. */
static void papi_knows(void)
{
    PAPI_event_info_t info;

    CHECK(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    puts(PAPI_get_event_info(PAPI_TOT_INS, &info) == PAPI_OK && info.count ? "yes" : "no");
}

MAIN(CASE(papi), CASE(libpfm), CASE(papi_knows))
