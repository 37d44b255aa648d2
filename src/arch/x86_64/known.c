#include "arch/known.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

struct known_counts known_run(int event_fd, struct known_work work)
{
    struct known_counts counts = {2 * work.iterations + 4 * work.pages + 3,
                                  work.iterations + work.pages};

    __asm__ volatile("   mov %[ioctl], %%eax\n"
                     "   mov %[enable], %%esi\n"
                     "   syscall\n"
                     "1: dec %[iterations]\n"
                     "   jnz 1b\n"
                     "2: movb $1, (%[memory])\n"
                     "   add %[page_size], %[memory]\n"
                     "   dec %[pages]\n"
                     "   jnz 2b\n"
                     "   mov %[ioctl], %%eax\n"
                     "   mov %[disable], %%esi\n"
                     "   syscall\n"
                     : [iterations] "+&r"(work.iterations), [memory] "+&r"(work.memory),
                       [pages] "+&r"(work.pages)
                     : "D"(event_fd),
                       "d"(0), [page_size] "r"(work.page_size), [ioctl] "i"(SYS_ioctl),
                       [enable] "i"(PERF_EVENT_IOC_ENABLE), [disable] "i"(PERF_EVENT_IOC_DISABLE)
                     : "rax", "rcx", "rsi", "r11", "cc", "memory");
    return counts;
}
