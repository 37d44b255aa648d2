#include "memory/peak.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "counters/core/setting.h"
#include "memory/probes.h"
#include "profile/file.h"

enum {
    MIB = 1 << 20,
    USUAL_BYTES = 256 * MIB,
    QUICK_MOST_BYTES = 512 * MIB,
    LEAST_THREAD_BYTES = 2 * MIB,
    CACHE_MULTIPLE = 4, /* a working set this much larger than the caches gains nothing from them */
};

/* Half of what is free, so that the program's neighbours in a cgroup are safe too. */
static uint64_t usable_bytes(const struct allowance *allowance)
{
    return allowance->free_bytes / 2;
}

static struct probe plan(struct profile *profile, const struct allowance *allowance, size_t threads,
                         bool quick)
{
    uint64_t caches = allowance_last_caches(allowance, threads);
    uint64_t bytes = CACHE_MULTIPLE * caches + threads * LEAST_THREAD_BYTES;
    bytes = bytes < USUAL_BYTES ? USUAL_BYTES : bytes;
    if (quick && threads == 1 && bytes > QUICK_MOST_BYTES)
        bytes = QUICK_MOST_BYTES;
    if (bytes > usable_bytes(allowance)) {
        bytes = usable_bytes(allowance);
        if (bytes < 2 * caches)
            profile_warn(profile,
                         "the memory limit leaves %" PRIu64 " MiB to measure the peak with, so "
                         "caches may flatter it; raise the limit and run tare peak",
                         bytes / MIB);
    }
    return (struct probe){allowance, threads, bytes, .quick = quick};
}

static bool measure_bandwidth(struct profile *profile, const struct allowance *allowance,
                              bool quick, struct error *error)
{
    size_t all = usable_bytes(allowance) / LEAST_THREAD_BYTES;
    all = allowance->cpus.count < all ? allowance->cpus.count : all;
    /* Few enough teams that a large machine takes seconds too. */
    size_t factor = quick ? all : all > 16 ? 4 : 2;
    for (size_t threads = 1;; threads = threads * factor < all ? threads * factor : all) {
        struct probe probe = plan(profile, allowance, threads, quick);
        if (!probe_bandwidth(&probe, &profile->peak, error)) {
            if (threads > 1)
                profile_warn(profile, "%s", error->message);
            return threads > 1;
        }
        if (probe.disturbed && !quick)
            profile_warn(profile,
                         "other work took the processors, so the peak of %zu threads is too low; "
                         "run tare peak again when the machine is idle",
                         threads);
        if (threads >= all)
            return true;
    }
}

static bool measure(struct profile *profile, const struct allowance *allowance, bool quick,
                    struct error *error)
{
    if (usable_bytes(allowance) < LEAST_THREAD_BYTES)
        return fail(error, "under %d MiB of memory is free to measure with; raise the memory limit",
                    2 * LEAST_THREAD_BYTES / MIB);
    struct probe probe = plan(profile, allowance, 1, quick);
    if (!probe_latency(&probe, &profile->peak, error))
        return false;
    find_caches(&profile->peak, allowance->cache_bytes, allowance->cache_levels);
    return measure_bandwidth(profile, allowance, quick, error);
}

/* Homes are shared between machines, and a container gets only part of one, so the name says what
 * was measured. Not the host's name, which each container makes up. NULL if there is no home. */
static char *saved_path(const struct profile *profile, const struct allowance *allowance)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool has_cache = cache && cache[0] == '/';
    if (!has_cache && !(home && home[0] == '/'))
        return NULL;
    char memory[256];
    setting_text(memory, sizeof memory, "", "/proc/meminfo");
    const char *processor = profile_fact(profile, "processor");
    char *path = xasprintf("%s%s/tare/peak-%.64s-%zucpu-%ldG", has_cache ? cache : home,
                           has_cache ? "" : "/.cache", processor ? processor : "unknown",
                           allowance->cpus.count, setting_field(memory, "MemTotal:", 10, 0) >> 20);
    for (char *c = path + strlen(has_cache ? cache : home); (c = strchr(c, ' '));)
        *c = '-';
    return path;
}

static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

/* As a profile, whose reader notices damage. On failure, errno says why. */
static bool save(const struct peak *peak, char *path)
{
    make_parents(path);
    char *temporary = xasprintf("%s.XXXXXX", path);
    int fd = mkostemp(temporary, O_CLOEXEC);
    bool saved = fd >= 0 && profile_write(&(struct profile){.kind = "peak", .peak = *peak}, fd);
    saved = fd >= 0 && close(fd) == 0 && saved && rename(temporary, path) == 0;
    int cause = errno;
    if (!saved && fd >= 0)
        unlink(temporary);
    free(temporary);
    errno = cause;
    return saved;
}

static void remember(struct profile *profile, const struct allowance *allowance)
{
    char *path = saved_path(profile, allowance);
    if (!path || !save(&profile->peak, path))
        profile_warn(profile,
                     "cannot keep the peak in %s: %s; to measure it only once, set XDG_CACHE_HOME "
                     "to a directory that you can write to",
                     path ? path : "~/.cache", path ? strerror(errno) : "HOME is not set");
    free(path);
}

bool peak_measure(struct profile *profile, bool quick, struct error *error)
{
    struct allowance allowance = allowance_read("");
    bool measured = measure(profile, &allowance, quick, error);
    if (measured)
        remember(profile, &allowance);
    allowance_free(&allowance);
    return measured;
}

/* One that was measured under a tight memory limit does not serve where there is room. */
static bool serves(const struct peak *peak, const struct allowance *allowance)
{
    if (!peak->bandwidth.count || !peak->latency.count)
        return false;
    uint64_t used = peak->bandwidth.items[0].working_set;
    return used > USUAL_BYTES / 2 || used > usable_bytes(allowance) / 2;
}

bool peak_recall(struct profile *profile)
{
    struct allowance allowance = allowance_read("");
    char *path = saved_path(profile, &allowance);
    struct profile saved = {0};
    bool found =
        path && profile_read(&saved, path, &(struct error){0}) && serves(&saved.peak, &allowance);
    if (found) {
        profile->peak = saved.peak;
        saved.peak = (struct peak){0};
    }
    profile_free(&saved);
    free(path);
    allowance_free(&allowance);
    return found;
}
