#include "collect/translated_pin.h"

#include <cpuid.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ANY PIN_ANY_SUBLEAF
#define EXTENDED 0x80000000U
#define BASE_FEATURES                                                                              \
    (0x1U /* FPU */ | 0x10U /* TSC */ | bit_CMPXCHG8B | bit_CMOV | 0x80000U /* CLFLUSH */ |        \
     bit_MMX | bit_FXSAVE | bit_SSE | bit_SSE2)
#define EXTENDED_BASE_FEATURES (0x800U /* SYSCALL */ | 0x100000U /* NX */ | bit_LM)
#define STATE_AVX 0x7U
#define STATE_AVX512 0xe7U

/* The program's xsave still runs on the host, and the loader asks it for AVX-512's registers
 * whether it was shown them or not. So every level claims the room that they take. */
#define XSAVE_SIZE 2696U

/* Leaf 4's description of a cache with 64-byte lines that one thread has to itself. */
#define CACHE(index, level, type, ways, kib)                                                       \
    {                                                                                              \
        4, index, 0x100 | (level) << 5 | (type), ((ways)-1) << 22 | 63, (kib)*16 / (ways)-1, 0     \
    }

struct features {
    uint32_t basic;      /* ecx of leaf 1 */
    uint32_t structured; /* ebx of leaf 7 */
    uint32_t extended;   /* ecx of leaf 0x80000001 */
    uint32_t state;      /* XCR0 */
};

#define V2_BASIC (bit_SSE3 | bit_SSSE3 | bit_CMPXCHG16B | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT)
#define V3_BASIC (V2_BASIC | bit_FMA | bit_MOVBE | bit_XSAVE | bit_OSXSAVE | bit_AVX | bit_F16C)
#define V3_STRUCTURED (bit_BMI | bit_AVX2 | bit_BMI2)
#define V4_STRUCTURED                                                                              \
    (V3_STRUCTURED | bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW |                    \
     (uint32_t)bit_AVX512VL)

/* Exactly what the psABI's levels require, so that every host of a level can run what is picked.
 * The signatures are those of the first Intel cores to have them. */
static const struct level {
    uint32_t signature;
    struct features features;
} levels[] = {
    [2] = {0x106a5, {V2_BASIC, 0, bit_LAHF_LM, 0}},
    [3] = {0x306c3, {V3_BASIC, V3_STRUCTURED, bit_LAHF_LM | bit_ABM, STATE_AVX}},
    [4] = {0x50654, {V3_BASIC, V4_STRUCTURED, bit_LAHF_LM | bit_ABM, STATE_AVX512}},
};

static void add_leaf(struct shown_processor *processor, struct cpuid_leaf leaf)
{
    if (processor->leaf_count < PIN_LEAVES)
        processor->leaves[processor->leaf_count++] = leaf;
}

static void add_brand(struct shown_processor *processor, unsigned number)
{
    uint32_t words[3][4] = {0};
    snprintf((char *)words, sizeof words, "tare x86-64-v%u", number);
    for (uint32_t i = 0; i < LENGTH(words); i++)
        add_leaf(processor, (struct cpuid_leaf){EXTENDED + 2 + i, ANY, words[i][0], words[i][1],
                                                words[i][2], words[i][3]});
}

static void show_level(struct shown_processor *processor, unsigned number)
{
    const struct features *features = &levels[number].features;
    const struct cpuid_leaf leaves[] = {
        {0, ANY, 0xd, signature_INTEL_ebx, signature_INTEL_ecx, signature_INTEL_edx},
        {1, ANY, levels[number].signature, 0x10800, features->basic, BASE_FEATURES},
        {2, ANY, 0xff01, 0, 0, 0}, /* "see leaf 4" */
        CACHE(0, 1, 1, 8, 32),
        CACHE(1, 1, 2, 8, 32),
        CACHE(2, 2, 3, 8, 256),
        CACHE(3, 3, 3, 16, 8192),
        {7, 0, 0, features->structured, 0, 0},
        {0xb, 0, 0, 1, 0x100, 0}, /* one thread to a core */
        {0xb, 1, 0, 1, 0x201, 0}, /* and one core */
        {0xd, 0, features->state, XSAVE_SIZE, XSAVE_SIZE, 0},
        {0xd, 2, 256, 576, 0, 0}, /* the size and offset of each part of that state */
        {0xd, 5, 64, 1088, 0, 0},
        {0xd, 6, 512, 1152, 0, 0},
        {0xd, 7, 1024, 1664, 0, 0},
        {EXTENDED, ANY, EXTENDED + 8, 0, 0, 0},
        {EXTENDED + 1, ANY, 0, 0, features->extended, EXTENDED_BASE_FEATURES},
        {EXTENDED + 6, ANY, 0, 0, 0x01006040, 0}, /* the second cache again */
        {EXTENDED + 8, ANY, 0x302e, 0, 0, 0},     /* address bits */
    };
    processor->xcr0 = features->state | 3;
    processor->leaf_count = 0;
    for (size_t i = 0; i < LENGTH(leaves); i++)
        add_leaf(processor, leaves[i]);
    add_brand(processor, number);
}

static void probe_host(struct shown_processor *host)
{
    static const uint32_t needed[] = {1, 7, EXTENDED + 1};
    for (size_t i = 0; i < LENGTH(needed); i++) {
        struct cpuid_leaf leaf = {.leaf = needed[i]};
        __get_cpuid_count(leaf.leaf, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
        add_leaf(host, leaf);
    }
    uint32_t state = 0;
    if (shown_leaf(host, 1, 0).ecx & bit_OSXSAVE)
        __asm__ volatile("xgetbv" : "=a"(state) : "c"(0) : "edx");
    host->xcr0 = state;
}

static void read_leaf(char *line, struct shown_processor *host)
{
    uint32_t words[6];
    for (size_t i = 0; i < LENGTH(words); i++) {
        const char *start = line;
        words[i] = (uint32_t)strtoul(start, &line, 16);
        if (line == start)
            return;
    }
    if (words[0] == 0xd && words[1] == 0)
        host->xcr0 = words[2];
    add_leaf(host, (struct cpuid_leaf){words[0], words[1], words[2], words[3], words[4], words[5]});
}

static bool read_recorded_host(const char *option, struct shown_processor *host,
                               struct error *error)
{
    char *path = xasprintf("%.*s", (int)strcspn(option, ","), option);
    FILE *file = fopen(path, "re");
    char line[256];
    while (file && fgets(line, sizeof line, file))
        read_leaf(line, host);
    if (!host->leaf_count)
        fail(error, "cannot read cpuid leaves from %s: %s; check TARE_ENGINE_OPTIONS", path,
             file ? "it has none" : strerror(errno));
    if (file)
        fclose(file);
    free(path);
    return host->leaf_count;
}

static bool has_level(const struct shown_processor *host, unsigned number)
{
    const struct features *needed = &levels[number].features;
    return !(needed->basic & ~shown_leaf(host, 1, 0).ecx) &&
           !(needed->structured & ~shown_leaf(host, 7, 0).ebx) &&
           !(needed->extended & ~shown_leaf(host, EXTENDED + 1, 0).ecx) &&
           !(needed->state & ~host->xcr0);
}

static bool check_level(const struct shown_processor *host, unsigned number, struct error *error)
{
    unsigned best = number;
    while (best >= 2 && !has_level(host, best))
        best--;
    if (best < 2)
        return fail(error, "this processor lacks x86-64-v%u and every other level; leave out --isa",
                    number);
    return best == number ||
           fail(error, "this processor lacks x86-64-v%u; use --isa x86-64-v%u, or another machine",
                number, best);
}

bool pins_request(const struct pinning *pinning, struct pin_ledger *pins, struct error *error)
{
    const char *options = getenv("TARE_ENGINE_OPTIONS");
    const char *recorded = options ? strstr(options, RECORDED_HOST_OPTION) : NULL;
    if (!pinning->sources && !pinning->level && !recorded)
        return true;
    pins->pinned = pinning->sources | (pinning->level || recorded ? PIN_PROCESSOR : 0);
    pins->tasks[TASK_OF_TARE].id = getpid();
    pins->task_of_id[getpid()] = TASK_OF_TARE;
    if (recorded &&
        !read_recorded_host(recorded + strlen(RECORDED_HOST_OPTION), &pins->processor, error))
        return false;
    if (!pinning->level)
        return true;
    if (!recorded)
        probe_host(&pins->processor);
    if (!check_level(&pins->processor, pinning->level, error))
        return false;
    show_level(&pins->processor, pinning->level);
    return true;
}
