/* Threads on one CPU add to a counter without a lock: with rseq if it is offered, else atomically.
 * A critical section that is not restarted when it is preempted loses additions. */
#include <sched.h>
#include <sys/rseq.h>

#include "cases.h"

#define ADDITIONS 20000

static long counter;
static __thread struct rseq own_area;

static struct rseq *registered_area(void)
{
    if (__rseq_size > 0)
        return (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    return syscall(SYS_rseq, &own_area, sizeof own_area, 0, RSEQ_SIG) == 0 ? &own_area : NULL;
}

static void add_restartably(struct rseq *area)
{
    __asm__ volatile(".pushsection .data; .balign 32\n"
                     "9: .long 0, 0; .quad 1f, 2f - 1f, 3f\n"
                     ".popsection\n"
                     "jmp 3f; .long %c2\n"
                     "3: lea 9b(%%rip), %%rax; mov %%rax, %0\n"
                     "1: mov %1, %%rax; mov $2000, %%ecx\n"
                     "4: dec %%ecx; jnz 4b\n"
                     "inc %%rax; mov %%rax, %1\n"
                     "2:"
                     : "=m"(area->rseq_cs), "+m"(counter)
                     : "i"(RSEQ_SIG)
                     : "rax", "rcx");
}

static void *add(void *unused)
{
    struct rseq *area = registered_area();

    for (int i = 0; i < ADDITIONS; i++) {
        if (area)
            add_restartably(area);
        else
            __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
    }
    if (!area)
        fputs("fell back\n", stderr);
    return unused;
}

static void shared_counter(void)
{
    pthread_t threads[4];
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    for (size_t i = 0; i < LENGTH(threads); i++)
        threads[i] = start_thread(add, NULL);
    for (size_t i = 0; i < LENGTH(threads); i++)
        join(threads[i]);
    printf("%ld\n", counter);
}

MAIN(CASE(shared_counter))
