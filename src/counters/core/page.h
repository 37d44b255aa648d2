/* Reads a counter with no system call, through the page that the kernel keeps for it. Only the
 * counted thread may do so, and never after a fork: the child has no such page. */
#ifndef TARE_COUNTERS_CORE_PAGE_H
#define TARE_COUNTERS_CORE_PAGE_H

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#include "counters/core/reading.h"

typedef const volatile struct perf_event_mmap_page counter_page;

/* For a descriptor of a group with GROUP_USER_READS. NULL, with errno, on failure. */
static inline counter_page *page_map(int fd)
{
    void *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

    return page == MAP_FAILED ? NULL : page;
}

static inline void page_unmap(counter_page *page)
{
    if (page)
        munmap((void *)page, (size_t)getpagesize());
}

/* The processor's part, which tests replace. */
struct page_hardware {
    uint64_t (*counter)(uint32_t number);
    uint64_t (*clock)(void);
};

static inline uint64_t page_sign_extended(uint64_t raw, unsigned width)
{
    unsigned spare = (64 - width) & 63;

    return (uint64_t)((int64_t)(raw << spare) >> spare);
}

/* Nanoseconds since the page's times were written. */
static inline uint64_t page_age(counter_page *page, uint64_t cycles)
{
    if (page->cap_user_time_short)
        cycles = page->time_cycles + ((cycles - page->time_cycles) & page->time_mask);
    return page->time_offset +
           (uint64_t)((unsigned __int128)cycles * page->time_mult >> page->time_shift);
}

static inline __attribute__((always_inline)) bool
page_read_with(counter_page *page, struct page_hardware hardware, struct reading *reading)
{
    uint32_t lock;

    do {
        lock = page->lock;
        __asm__ volatile("" ::: "memory");
        uint32_t index = page->index;
        /* `offset` alone is stale, and on arm64 the capability is set even when reads are off. */
        if (!page->cap_user_rdpmc || !index)
            return false;
        uint64_t age = hardware.clock && page->cap_user_time ? page_age(page, hardware.clock()) : 0;
        reading->enabled = page->time_enabled + age;
        reading->running = page->time_running + age;
        reading->count = (uint64_t)page->offset +
                         page_sign_extended(hardware.counter(index - 1), page->pmc_width);
        __asm__ volatile("" ::: "memory");
    } while (page->lock != lock);
    return true;
}

#if defined(__x86_64__)
/* rdpmc does not wait for earlier instructions, nor hold back later ones. */
static inline uint64_t page_hardware_counter(uint32_t number)
{
    uint32_t low, high;

    __asm__ volatile("lfence; rdpmc; lfence" : "=a"(low), "=d"(high) : "c"(number));
    return (uint64_t)high << 32 | low;
}

static inline uint64_t page_hardware_clock(void)
{
    return __builtin_ia32_rdtsc();
}
#elif defined(__aarch64__)
/* clang-format off */
#define PAGE_REGISTER(name) ({ uint64_t value_; __asm__ volatile("isb; mrs %0, " name : "=r"(value_)); value_; })
#define PAGE_CASE(n) case n: return PAGE_REGISTER("pmevcntr" #n "_el0");
#define PAGE_CASES(tens) PAGE_CASE(tens##0) PAGE_CASE(tens##1) PAGE_CASE(tens##2) PAGE_CASE(tens##3) \
    PAGE_CASE(tens##4) PAGE_CASE(tens##5) PAGE_CASE(tens##6) PAGE_CASE(tens##7) PAGE_CASE(tens##8)   \
    PAGE_CASE(tens##9)

static inline uint64_t page_hardware_counter(uint32_t number)
{
    switch (number) {
    PAGE_CASES() PAGE_CASES(1) PAGE_CASES(2) PAGE_CASE(30)
    case 31: return PAGE_REGISTER("pmccntr_el0");
    default: return PAGE_REGISTER("s3_3_c9_c4_0"); /* PMICNTR_EL0, the instruction counter */
    }
}
/* clang-format on */

static inline uint64_t page_hardware_clock(void)
{
    return PAGE_REGISTER("cntvct_el0");
}
#else
#error "tare reads counters on x86-64 and arm64"
#endif

/* False if the event is not on a counter now, or user reads are off: use group_read instead.
 * Without cap_user_time the times are as old as the page, but their difference is current. */
static inline bool page_read(counter_page *page, struct reading *reading)
{
    return page_read_with(page, (struct page_hardware){page_hardware_counter, page_hardware_clock},
                          reading);
}

/* The same without reading the clock. A pass was wholly counted if enabled - running held still. */
static inline bool page_read_untimed(counter_page *page, struct reading *reading)
{
    return page_read_with(page, (struct page_hardware){page_hardware_counter, NULL}, reading);
}

#endif
