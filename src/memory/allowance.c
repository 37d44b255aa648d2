#include "memory/allowance.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "counters/core/setting.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu/cpu%d"
#define CACHE_DIRECTORY CPU_DIRECTORY "/cache/index%d"

enum {
    MOST_CACHE_ENTRIES = 8
};

struct limits {
    long bytes, processors;
};

static void lower_to(long *limit, long value)
{
    if (value < *limit)
        *limit = value > 0 ? value : 0;
}

/* Both versions of cgroups, whose files differ in name. Cached files are dropped on demand. */
static void obey_memory(struct limits *limits, const char *group)
{
    static const char *const files[][3] = {
        {"memory.max", "memory.current", "inactive_file "},
        {"memory.high", "memory.current", "inactive_file "},
        {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file "},
    };
    for (size_t i = 0; i < LENGTH(files); i++) {
        long limit = setting_number(-1, group, "/%s", files[i][0]);
        if (limit < 0)
            continue;
        char statistics[4096];
        setting_text(statistics, sizeof statistics, group, "/memory.stat");
        long used = setting_number(0, group, "/%s", files[i][1]) -
                    setting_field(statistics, files[i][2], 10, 0);
        lower_to(&limits->bytes, limit - (used > 0 ? used : 0));
    }
}

static void obey_quota(struct limits *limits, const char *group)
{
    long quota = setting_number(-1, group, "/cpu.cfs_quota_us");
    long period = setting_number(0, group, "/cpu.cfs_period_us");
    char text[64], *rest;
    if (setting_text(text, sizeof text, group, "/cpu.max")) {
        quota = strtol(text, &rest, 10);
        period = strtol(rest, NULL, 10);
    }
    if (quota > 0 && period > 0)
        lower_to(&limits->processors, quota / period);
}

/* Every ancestor's limit binds. In a container the path may not exist, and the top is our group. */
static void obey_hierarchy(struct limits *limits, const char *root, const char *controllers,
                           char *path)
{
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        char group[PATH_MAX];
        snprintf(group, sizeof group, "%s/sys/fs/cgroup/%s%s", root, controllers, path);
        obey_memory(limits, group);
        obey_quota(limits, group);
    }
}

static void obey_cgroups(struct limits *limits, const char *root)
{
    char text[8192], *rest = text;
    setting_text(text, sizeof text, root, "/proc/self/cgroup");
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line)
            obey_hierarchy(limits, root, controllers, line);
    }
}

static void obey_process_limit(struct limits *limits, unsigned resource, long used_kib)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur < LONG_MAX)
        lower_to(&limits->bytes, (long)limit.rlim_cur - used_kib * 1024);
}

static struct limits read_limits(const char *root)
{
    struct limits limits = {LONG_MAX, LONG_MAX};
    char text[4096];
    setting_text(text, sizeof text, root, "/proc/meminfo");
    lower_to(&limits.bytes, setting_field(text, "MemAvailable:", 10, LONG_MAX / 1024) * 1024);
    setting_text(text, sizeof text, root, "/proc/self/status");
    obey_process_limit(&limits, RLIMIT_AS, setting_field(text, "VmSize:", 10, 0));
    obey_process_limit(&limits, RLIMIT_DATA, setting_field(text, "VmData:", 10, 0));
    obey_cgroups(&limits, root);
    return limits;
}

static void list_cpus(struct allowance *allowance)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        memset(&allowed, 0, sizeof allowed);
    for (int siblings = 0; siblings < 2; siblings++) {
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
            if (CPU_ISSET((size_t)cpu, &allowed) &&
                siblings ==
                    (setting_number(cpu, allowance->root,
                                    CPU_DIRECTORY "/topology/thread_siblings_list", cpu) != cpu))
                array_push(&allowance->cpus, cpu);
        }
    }
    if (!allowance->cpus.count)
        array_push(&allowance->cpus, 0);
}

/* The index of a processor's data cache at a level, or -1. */
static int find_cache(const char *root, int cpu, size_t level)
{
    for (int index = 0; index < MOST_CACHE_ENTRIES; index++) {
        char type[32];
        if (setting_number(0, root, CACHE_DIRECTORY "/level", cpu, index) == (long)level &&
            setting_text(type, sizeof type, root, CACHE_DIRECTORY "/type", cpu, index) &&
            strcmp(type, "Instruction") != 0)
            return index;
    }
    return -1;
}

static void read_caches(struct allowance *allowance)
{
    int cpu = allowance->cpus.items[0];
    while (allowance->cache_levels < MOST_CACHE_LEVELS) {
        int index = find_cache(allowance->root, cpu, allowance->cache_levels + 1);
        long kib = setting_number(0, allowance->root, CACHE_DIRECTORY "/size", cpu, index);
        if (kib <= 0)
            return;
        allowance->cache_bytes[allowance->cache_levels++] = (uint64_t)kib * 1024;
    }
}

struct allowance allowance_read(const char *root)
{
    struct limits limits = read_limits(root);
    struct allowance allowance = {.root = root, .free_bytes = (uint64_t)limits.bytes};
    list_cpus(&allowance);
    if (allowance.cpus.count > (size_t)limits.processors)
        allowance.cpus.count = limits.processors ? (size_t)limits.processors : 1;
    read_caches(&allowance);
    return allowance;
}

uint64_t allowance_last_caches(const struct allowance *allowance, size_t threads)
{
    size_t level = allowance->cache_levels;
    if (!level)
        return 0;
    int index = find_cache(allowance->root, allowance->cpus.items[0], level);
    cpu_set_t first_sharers = {0};
    for (size_t i = 0; i < threads; i++)
        CPU_SET((size_t)setting_number(0, allowance->root, CACHE_DIRECTORY "/shared_cpu_list",
                                       allowance->cpus.items[i], index),
                &first_sharers);
    return (uint64_t)CPU_COUNT(&first_sharers) * allowance->cache_bytes[level - 1];
}

void allowance_free(struct allowance *allowance)
{
    array_free(&allowance->cpus);
}
