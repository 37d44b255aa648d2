/* Reading caches off a latency curve, the limit for a mix of traffic, and cgroups' limits. */
#include "unit.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "memory/probes.h"

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)

/* Levels of 1, 4, 20 and 100 ns, with noise that only adds time. */
static struct peak curve(const uint64_t sizes[3], uint64_t largest, uint64_t seed)
{
    struct peak peak = {0};
    for (uint64_t power = 4 * KIB; power < largest; power *= 2) {
        for (uint64_t bytes = power; bytes < 2 * power; bytes += power / 2) {
            double ns = bytes <= sizes[0]   ? 1
                        : bytes <= sizes[1] ? 4
                        : bytes <= sizes[2] ? 20
                                            : 100;
            ns *= 1 + (double)(next_random(&seed) % 200) / 1000;
            array_push(&peak.latency, (struct peak_latency){bytes, ns * 1e-9});
        }
    }
    return peak;
}

TEST(caches_come_from_the_curve_not_the_statement)
{
    static const uint64_t stated[] = {48 * KIB, 2 * MIB, 64 * MIB};
    for (uint64_t seed = 1; seed <= 60; seed++) {
        uint64_t real[] = {seed % 2 ? 32 * KIB : 48 * KIB, 256 * KIB << seed % 3,
                           6 * MIB << seed % 4};
        struct peak peak = curve(real, 512 * MIB, seed * 0x9e3779b97f4a7c15);
        peak.latency.items[2].seconds *= 30; /* an interruption */
        find_caches(&peak, stated, seed % 5 ? 3 : 0);
        assert_int_equal(peak.caches.count, 3);
        for (size_t level = 0; level < 3; level++)
            assert_int_equal(peak.caches.items[level].bytes, real[level]);
        assert_in_range(peak.memory_seconds * 1e9, 99, 120);
        peak_free(&peak);
    }
}

TEST(a_stated_cache_that_does_not_show_is_left_out)
{
    struct peak peak = curve((uint64_t[]){32 * KIB, MIB, MIB}, 256 * MIB, 7);
    find_caches(&peak, (uint64_t[]){32 * KIB, MIB, 32 * MIB}, 3);
    assert_int_equal(peak.caches.count, 2);
    assert_int_equal(peak.caches.items[1].bytes, MIB);
    peak_free(&peak);
}

static void add_team(struct peak *peak, uint32_t threads, double load, double store, double direct)
{
    array_push(&peak->bandwidth,
               (struct peak_bandwidth){PEAK_LOAD, .threads = threads, .best = load});
    array_push(&peak->bandwidth,
               (struct peak_bandwidth){PEAK_STORE, .threads = threads, .best = store});
    array_push(&peak->bandwidth,
               (struct peak_bandwidth){PEAK_STORE, true, .threads = threads, .best = direct});
}

TEST(the_limit_follows_threads_and_the_mix)
{
    struct peak peak = {0};
    assert_float_equal(peak_limit(&peak, 1, 0), 0, 0);
    add_team(&peak, 1, 10, 20, 12);
    add_team(&peak, 4, 40, 50, 6);
    assert_float_equal(peak_limit(&peak, 1, 0), 10, 1e-6);
    assert_float_equal(peak_limit(&peak, 1, 0.25), 15, 1e-6);
    assert_float_equal(peak_limit(&peak, 1, 0.5), 20, 1e-6);
    assert_float_equal(peak_limit(&peak, 2, 0), 20, 1e-6);
    assert_float_equal(peak_limit(&peak, 64, 0), 40, 1e-6);
    assert_float_equal(peak_limit(&peak, 4, 1), 12, 1e-6);
    peak_free(&peak);
}

TEST(ordinary_stores_read_their_lines_first)
{
    assert_float_equal(peak_useful_rate(&(struct peak_bandwidth){PEAK_LOAD, .best = 8}), 8, 0);
    assert_float_equal(peak_useful_rate(&(struct peak_bandwidth){PEAK_STORE, .best = 16}), 8, 0);
    assert_float_equal(peak_useful_rate(&(struct peak_bandwidth){PEAK_COPY, .best = 24}), 16, 0);
    assert_float_equal(peak_useful_rate(&(struct peak_bandwidth){PEAK_TRIAD, .best = 32}), 24, 0);
    assert_float_equal(peak_useful_rate(&(struct peak_bandwidth){PEAK_TRIAD, true, .best = 24}), 24,
                       0);
}

struct file {
    const char *path, *text;
};

static void remove_upwards(char *path, size_t root_length)
{
    for (char *end = path + strlen(path); end >= path + root_length; end = strrchr(path, '/')) {
        *end = '\0';
        remove(path);
    }
}

static struct allowance allowance_in(const struct file *files, size_t count)
{
    char root[] = "/tmp/tare-cgroup-XXXXXX", path[256];
    assert_non_null(mkdtemp(root));
    for (size_t i = 0; i < count; i++) {
        snprintf(path, sizeof path, "%s%s", root, files[i].path);
        for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, 0700);
        }
        FILE *file = fopen(path, "we");
        assert_non_null(file);
        fputs(files[i].text, file);
        fclose(file);
    }
    struct allowance allowance = allowance_read(root);
    for (size_t i = 0; i < count; i++) {
        snprintf(path, sizeof path, "%s%s", root, files[i].path);
        remove_upwards(path, strlen(root));
    }
    allowance.root = "";
    return allowance;
}

TEST(an_ancestors_limits_bind_in_cgroup_v2)
{
    static const struct file files[] = {
        {"/proc/meminfo", "MemTotal: 9000000 kB\nMemAvailable: 8000000 kB\n"},
        {"/proc/self/cgroup", "0::/outer/inner\n"},
        {"/sys/fs/cgroup/outer/inner/memory.max", "max\n"},
        {"/sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n"},
        {"/sys/fs/cgroup/outer/memory.max", "100000000\n"},
        {"/sys/fs/cgroup/outer/memory.current", "70000000\n"},
        {"/sys/fs/cgroup/outer/memory.stat", "anon 20000000\ninactive_file 50000000\n"},
        {"/sys/fs/cgroup/outer/cpu.max", "150000 100000\n"},
    };
    struct allowance allowance = allowance_in(files, LENGTH(files));
    assert_int_equal(allowance.free_bytes, 80000000);
    assert_int_equal(allowance.cpus.count, 1);
    allowance_free(&allowance);
}

TEST(a_container_sees_its_cgroup_v1_at_the_top)
{
    static const struct file files[] = {
        {"/proc/self/cgroup", "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n"},
        {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "64000000\n"},
        {"/sys/fs/cgroup/memory/memory.usage_in_bytes", "4000000\n"},
        {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "20000\n"},
        {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
    };
    struct allowance allowance = allowance_in(files, LENGTH(files));
    assert_int_equal(allowance.free_bytes, 60000000);
    assert_int_equal(allowance.cpus.count, 1);
    allowance_free(&allowance);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(caches_come_from_the_curve_not_the_statement),
        cmocka_unit_test(a_stated_cache_that_does_not_show_is_left_out),
        cmocka_unit_test(the_limit_follows_threads_and_the_mix),
        cmocka_unit_test(ordinary_stores_read_their_lines_first),
        cmocka_unit_test(an_ancestors_limits_bind_in_cgroup_v2),
        cmocka_unit_test(a_container_sees_its_cgroup_v1_at_the_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
