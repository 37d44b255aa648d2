/* libtare: times, counters and disturbances between two places in a program. See libtare(3).
 *
 * No set-up is needed. No call prints, exits, starts a thread, takes a signal or changes errno.
 * Define TARE_OFF to compile every call away; the program then needs no library. */
#ifndef TARE_H
#define TARE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TARE_MAX_REGIONS 1024
#define TARE_MAX_NAME 255 /* bytes */
#define TARE_MAX_DEPTH 256
#define TARE_MAX_EVENTS 8

struct tare_region;

/* A pass that can pause, and resume on another thread. It needs no initial value. */
struct tare_pass {
    uint64_t opaque[32];
};

enum tare_disturbance {
    TARE_MIGRATION = 1,
    TARE_CONTEXT_SWITCH = 2,
    TARE_PAGE_FAULT = 4,
    TARE_MULTIPLEXING = 8,
    TARE_INTERRUPT = 16
};

/* The next two structures may grow. Set `size` to their sizeof; zero is always the default. */
struct tare_options {
    size_t size;
    const char *events; /* unless TARE_EVENTS is set */
    const char *output; /* unless TARE_OUTPUT is set */
};

struct tare_values {
    size_t size;
    const char *region;
    uint64_t disturbances; /* enum tare_disturbance bits; 0 for a clean pass */
    uint64_t nanoseconds, cpu_nanoseconds;
    uint64_t context_switches, migrations, page_faults;
    uint64_t has_allocations, allocations, allocated_bytes;
    uint64_t event_count; /* only the events that were counted in this pass */
    const char *event_names[TARE_MAX_EVENTS];
    uint64_t events[TARE_MAX_EVENTS];
};

#ifndef TARE_OFF

/* Through the PLT, a region would hold the jump to tare_end, and once the search for it. */
#if defined(__x86_64__) && defined(__GNUC__) && __GNUC__ >= 6 && !defined(__clang__)
#define TARE_MARKER __attribute__((noplt))
#else
#define TARE_MARKER
#endif

/* Finds or creates a region, on any thread. Never NULL: a refused name gets an inert region. */
struct tare_region *tare_region_get(const char *name);

TARE_MARKER void tare_begin(struct tare_region *region);
TARE_MARKER void tare_end(struct tare_region *region);

TARE_MARKER void tare_pass_begin(struct tare_pass *pass, struct tare_region *region);
TARE_MARKER void tare_pass_pause(struct tare_pass *pass);
TARE_MARKER void tare_pass_resume(struct tare_pass *pass);
TARE_MARKER void tare_pass_end(struct tare_pass *pass);

/* These three return 0, or a negative errno value. */

/* The pass that this thread ended last. */
int tare_last(struct tare_values *values);
/* Works only before any other call. */
int tare_configure(const struct tare_options *options);
/* Writes a profile of the passes so far. */
int tare_save(const char *path);

#undef TARE_MARKER
#else

#include <errno.h>

#define TARE_IGNORED __attribute__((unused))
/* clang-format off */
static inline struct tare_region *tare_region_get(const char *name TARE_IGNORED) { return NULL; }
static inline void tare_begin(struct tare_region *region TARE_IGNORED) {}
static inline void tare_end(struct tare_region *region TARE_IGNORED) {}
static inline void tare_pass_begin(struct tare_pass *pass TARE_IGNORED,
                                   struct tare_region *region TARE_IGNORED) {}
static inline void tare_pass_pause(struct tare_pass *pass TARE_IGNORED) {}
static inline void tare_pass_resume(struct tare_pass *pass TARE_IGNORED) {}
static inline void tare_pass_end(struct tare_pass *pass TARE_IGNORED) {}
static inline int tare_last(struct tare_values *values TARE_IGNORED) { return -ENODATA; }
static inline int tare_configure(const struct tare_options *options TARE_IGNORED) { return 0; }
static inline int tare_save(const char *path TARE_IGNORED) { return -ENODATA; }
/* clang-format on */
#undef TARE_IGNORED

#endif

#ifdef __cplusplus
}
#endif

#endif
