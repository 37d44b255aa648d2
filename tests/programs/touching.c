/* usage: touching PAGES [wait]. It, a thread and a child each fault that many pages in. With
 * "wait", the thread is started first, and nothing is touched until input arrives. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t pages;
static pthread_barrier_t start;

static void *touch(void *barrier)
{
    size_t page = (size_t)getpagesize(), size = (pages + 1) * page;
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (barrier)
        pthread_barrier_wait(barrier);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    char byte;

    pages = strtoul(argv[1], NULL, 10);
    pthread_barrier_init(&start, NULL, 2);
    pthread_create(&thread, NULL, touch, &start);
    if (argc > 2 && (write(STDOUT_FILENO, "\n", 1) != 1 || read(STDIN_FILENO, &byte, 1) != 1))
        return 1;
    if (fork() == 0)
        _exit(touch(NULL) != NULL);
    touch(&start);
    pthread_join(thread, NULL);
    wait(NULL);
    return argc > 2 && (write(STDOUT_FILENO, "\n", 1) != 1 || read(STDIN_FILENO, &byte, 1) < 0);
}
