/* Follows pointers round a random ring of cache lines, which grows from size to size. */
#include "base/clock.h"
#include "memory/probes.h"
#include "memory/team.h"

enum {
    SMALLEST = 4096,
    SLICE_LOADS = 8192,
    SLICES = 5,
    QUICK_SETTLING_LOADS = 1 << 17,
    SETTLING_LOADS = 1 << 18,
    SWEEPS = 3,
    /* Larger sets are slow to settle, and are timed only once. */
    QUICK_LARGEST_REPEATED = 8 << 20,
    LARGEST_REPEATED = 32 << 20,
};

struct line {
    const struct line *next;
    char rest[64 - sizeof(void *)];
};

struct sweep {
    bool quick;
    struct peak *peak;
};

/* Each new line goes in after a random old one, which keeps every order equally likely. */
static void grow_ring(struct line *lines, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        uint64_t random = i * UINT64_C(0x9e3779b97f4a7c15);
        random = (random ^ random >> 32) * UINT64_C(0xd6e8feb86659fd93);
        struct line *before = &lines[(size_t)((unsigned __int128)random * i >> 64)];
        lines[i].next = before->next;
        before->next = &lines[i];
    }
}

__attribute__((no_sanitize("address", "undefined"))) static const struct line *
follow(const volatile struct line *line, size_t loads)
{
    while (loads--)
        line = line->next;
    return (const struct line *)line;
}

/* The caches are filled in order first, which is quick, and then settle to the ring's order. */
static double time_ring(const struct line *lines, size_t count, size_t settling_loads)
{
    for (size_t i = 0; i < count; i++)
        follow(&lines[i], 1);
    const struct line *line = follow(lines, count < settling_loads ? count : settling_loads);
    uint64_t least = UINT64_MAX;
    for (int slice = 0; slice < SLICES; slice++) {
        uint64_t start = monotonic_ns();
        line = follow(line, SLICE_LOADS);
        uint64_t time = monotonic_ns() - start;
        least = time < least ? time : least;
    }
    return (double)least / SLICE_LOADS / NS_PER_SECOND;
}

static void run_sweeps(const struct member *member)
{
    const struct sweep *sweep = member->team->context;
    struct line *lines = (struct line *)member->memory;
    for (int repeat = 0; repeat < SWEEPS; repeat++) {
        lines->next = lines;
        size_t count = 1;
        array_each (point, &sweep->peak->latency) {
            if (repeat && point->bytes > (sweep->quick ? QUICK_LARGEST_REPEATED : LARGEST_REPEATED))
                break;
            grow_ring(lines, count, point->bytes / sizeof *lines);
            count = point->bytes / sizeof *lines;
            double seconds =
                time_ring(lines, count, sweep->quick ? QUICK_SETTLING_LOADS : SETTLING_LOADS);
            if (!repeat || seconds < point->seconds)
                point->seconds = seconds;
        }
    }
}

bool probe_latency(const struct probe *probe, struct peak *peak, struct error *error)
{
    for (uint64_t bytes = SMALLEST; bytes <= probe->bytes; bytes *= 2) {
        array_push(&peak->latency, (struct peak_latency){.bytes = bytes});
        if (bytes + bytes / 2 <= probe->bytes)
            array_push(&peak->latency, (struct peak_latency){.bytes = bytes + bytes / 2});
    }
    struct team team = {
        .cpus = probe->allowance->cpus.items,
        .size = 1,
        .bytes = probe->bytes,
        .work = run_sweeps,
        .context = &(struct sweep){probe->quick, peak},
    };
    return team_run(&team, error);
}
