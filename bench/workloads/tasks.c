/* usage: tasks busy|threads|children COUNT
 *   busy      shares a fixed amount of work between COUNT threads
 *   threads   runs COUNT short threads, one after another
 *   children  the same with forked processes */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define BUSY_STEPS 400000000
#define SHORT_STEPS 1000
#define MOST_THREADS 64

__attribute__((noinline)) static uintptr_t step(uintptr_t state)
{
    return (state ^ state >> 29) * 0x9e3779b97f4a7c15 + 1;
}

static void *work(void *steps)
{
    uintptr_t state = 1;

    for (uintptr_t i = 0; i < (uintptr_t)steps; i++)
        state = step(state);
    return (void *)state;
}

static void run_threads(long count, long steps)
{
    pthread_t threads[MOST_THREADS];

    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, work, (void *)steps) != 0)
            exit(1);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void run_child(void)
{
    pid_t child = fork();
    int status;

    if (child == 0)
        _exit(work((void *)SHORT_STEPS) == NULL);
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        exit(1);
}

int main(int argc, char **argv)
{
    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;

    if (count < 1)
        return 2;
    if (strcmp(argv[1], "busy") == 0 && count <= MOST_THREADS)
        run_threads(count, BUSY_STEPS / count);
    else if (strcmp(argv[1], "threads") == 0)
        while (count--)
            run_threads(1, SHORT_STEPS);
    else if (strcmp(argv[1], "children") == 0)
        while (count--)
            run_child();
    else
        return 2;
    return 0;
}
