#include <semaphore.h>
#include <stdatomic.h>

#include "cases.h"

static void *work(void *times)
{
    return (void *)call_leaf((long)times);
}

static void parallel(void)
{
    pthread_t threads[4];

    for (size_t i = 0; i < LENGTH(threads); i++)
        threads[i] = start_thread(work, (void *)(size_or(100000) * (long)(i + 1)));
    for (size_t i = 0; i < LENGTH(threads); i++)
        printf("%ld\n", (long)join(threads[i]));
}

static void many_short(void)
{
    long sum = 0;

    for (long i = 0; i < size_or(1000); i++)
        sum += (long)join(start_thread(work, (void *)10));
    printf("%ld\n", sum);
}

static sem_t worked;

static void *work_then_linger(void *spin)
{
    call_leaf(5000);
    sem_post(&worked);
    for (;;)
        if (!spin)
            pause();
    return NULL;
}

static void alive_at_exit(void)
{
    sem_init(&worked, 0, 0);
    start_thread(work_then_linger, NULL);
    start_thread(work_then_linger, &worked);
    sem_wait(&worked);
    sem_wait(&worked);
}

static void *outlive(void *first_thread)
{
    join((pthread_t)first_thread);
    printf("%ld\n", call_leaf(5000));
    return NULL;
}

static void first_thread_ends_first(void)
{
    start_thread(outlive, (void *)pthread_self());
    pthread_exit(NULL);
}

static atomic_long turn;

static void *take_turns(void *parity)
{
    for (long next = (long)parity; next < 20; next += 2) {
        while (turn != next)
            continue;
        turn = leaf(next);
    }
    return NULL;
}

/* Neither thread makes a system call while it waits for the other. */
static void spinning(void)
{
    pthread_t other = start_thread(take_turns, (void *)1);

    take_turns(NULL);
    join(other);
    printf("%ld\n", (long)turn);
}

COUNTED static void clean_up(void *text)
{
    puts(text);
}

static void *await_cancellation(void *spin)
{
    pthread_cleanup_push(clean_up, "cleaned up");
    if (spin) /* NOLINTNEXTLINE(*-thread-canceltype-asynchronous): it is what is being tested */
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    work_then_linger(spin);
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancellation(void)
{
    sem_init(&worked, 0, 0);
    for (long spin = 0; spin < 2; spin++) {
        pthread_t thread = start_thread(await_cancellation, (void *)spin);

        sem_wait(&worked);
        usleep(20000);
        pthread_cancel(thread);
        printf("cancelled %d\n", join(thread) == PTHREAD_CANCELED);
    }
}

static pthread_mutex_t mutex;

static void *die_holding_mutex(void *unused)
{
    pthread_mutex_lock(&mutex);
    return unused;
}

static void robust_mutex(void)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &attributes);
    join(start_thread(die_holding_mutex, NULL));
    printf("owner died %d\n", pthread_mutex_trylock(&mutex) == EOWNERDEAD);
}

static void *crash(void *unused)
{
    call_leaf(5000);
    __builtin_trap();
    return unused;
}

static void crash_in_thread(void)
{
    join(start_thread(crash, NULL));
}

MAIN(CASE(parallel), CASE(many_short), CASE(alive_at_exit), CASE(first_thread_ends_first),
     CASE(spinning), CASE(cancellation), CASE(robust_mutex), CASE(crash_in_thread))
