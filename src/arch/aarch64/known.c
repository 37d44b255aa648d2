#include "arch/known.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

struct known_counts known_run(int event_fd, struct known_work work)
{
    struct known_counts counts = {2 * work.iterations + 4 * work.pages + 3,
                                  work.iterations + work.pages};

    __asm__ volatile(
        "   mov x8, %[ioctl]\n"
        "   mov x0, %[fd]\n"
        "   mov x1, %[enable]\n"
        "   mov x2, 0\n"
        "   svc 0\n"
        "1: subs %[iterations], %[iterations], 1\n"
        "   b.ne 1b\n"
        "2: strb w8, [%[memory]]\n"
        "   add %[memory], %[memory], %[page_size]\n"
        "   subs %[pages], %[pages], 1\n"
        "   b.ne 2b\n"
        "   mov x0, %[fd]\n"
        "   mov x1, %[disable]\n"
        "   svc 0\n"
        :
        [iterations] "+&r"(work.iterations), [memory] "+&r"(work.memory), [pages] "+&r"(work.pages)
        : [fd] "r"((long)event_fd), [page_size] "r"(work.page_size), [ioctl] "i"(SYS_ioctl),
          [enable] "i"(PERF_EVENT_IOC_ENABLE), [disable] "i"(PERF_EVENT_IOC_DISABLE)
        : "x0", "x1", "x2", "x8", "cc", "memory");
    return counts;
}
