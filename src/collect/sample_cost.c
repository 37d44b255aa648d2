/* A loop that only reads the clock sees each interruption as a gap. */
#include "collect/sample_cost.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "collect/sample_target.h"
#include "counters/core/group.h"

#define TRIALS 11U
#define PERIOD_NS 250000
#define SHORTEST_GAP_NS 1000U
#define LONGEST_SPIN_NS 100000000U

static uint64_t median_of(double *costs, size_t count)
{
    double median = count == TRIALS ? spread_of(costs, count).median : 0;

    return median > 0 ? (uint64_t)median : 0;
}

uint64_t cost_of_clock_sample(struct perf_event_attr clock)
{
    double gaps[TRIALS];
    size_t count = 0;

    clock.sample_period = PERIOD_NS;
    clock.exclude_kernel = clock.exclude_hv = 1;
    clock.disabled = 0;
    int fd = counter_open(&clock, 0, -1, -1);
    if (fd < 0)
        return 0;
    uint64_t last = monotonic_ns(), end = last + 2 * TRIALS * PERIOD_NS;
    for (uint64_t now; count < TRIALS && last < end; last = now) {
        now = monotonic_ns();
        if (now - last >= SHORTEST_GAP_NS)
            gaps[count++] = (double)(now - last);
    }
    close(fd);
    return median_of(gaps, count);
}

static _Noreturn void spin(volatile uint64_t *undisturbed_ns)
{
    for (uint64_t now, last = monotonic_ns(), end = last + LONGEST_SPIN_NS; last < end;
         last = now) {
        now = monotonic_ns();
        if (now - last < SHORTEST_GAP_NS)
            *undisturbed_ns += now - last;
    }
    _exit(0);
}

/* While a thread is stopped it uses no CPU time, so the cost is less than the gap. */
static size_t time_stops(pid_t child, const volatile uint64_t *undisturbed_ns, double *costs)
{
    double lost = 0;
    size_t stops = 0;
    int status;

    for (; stops <= TRIALS; stops++) {
        nanosleep(&(struct timespec){.tv_nsec = PERIOD_NS}, NULL);
        if (ptrace(PTRACE_INTERRUPT, child, 0, 0) != 0 ||
            waitpid(child, &status, __WALL) != child || !WIFSTOPPED(status) ||
            ptrace(PTRACE_GETEVENTMSG, child, 0, &(unsigned long){0}) != 0)
            return 0;
        double before = lost;

        lost = (double)thread_cpu_ns(child, child) - (double)*undisturbed_ns;
        if (stops)
            costs[stops - 1] = lost - before;
        ptrace(PTRACE_CONT, child, 0, 0);
    }
    return *undisturbed_ns ? TRIALS : 0;
}

uint64_t cost_of_ptrace_sample(void)
{
    uint64_t *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    double costs[TRIALS];
    size_t count = 0;
    sigset_t all, usual;
    int status;

    if (shared == MAP_FAILED)
        return 0;
    /* The child must neither run tare's handlers, nor signal its own end. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &usual);
    pid_t child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0)
        spin(shared);
    if (child > 0 && ptrace(PTRACE_SEIZE, child, 0, 0) == 0)
        count = time_stops(child, shared, costs);
    /* Once it is reaped, its pid may be another process's. */
    if (child > 0 &&
        waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0) {
        kill(child, SIGKILL);
        while (waitpid(child, &status, __WALL) == child && WIFSTOPPED(status))
            continue;
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    munmap(shared, sizeof *shared);
    return median_of(costs, count);
}
