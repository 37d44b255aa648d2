#include "collect/translated_ready.h"

#include "base/sort.h"

/* With more, the run is long enough for memory to matter more than the wait. */
#define MOST_READY 65536U

void ready_add(struct ready_runs *ready, struct ready_run run)
{
    if (ready->sorted.count + ready->newest.count < MOST_READY) {
        array_push(&ready->newest, run);
    } else {
        ready_free(ready);
        heap_release();
        ready->given_up = true;
    }
}

void ready_tidy(struct ready_runs *ready)
{
    ready_array *all = &ready->sorted, *newest = &ready->newest;
    size_t old = all->count;

    if (newest->count <= old / 8)
        return;
    array_sort(newest, placed.address);
    array_reserve(all, newest->count);
    all->count += newest->count;
    for (size_t place = all->count; newest->count;) {
        bool old_is_later =
            old && all->items[old - 1].placed.address > array_last(newest)->placed.address;

        all->items[--place] = old_is_later ? all->items[--old] : newest->items[--newest->count];
    }
}

void ready_visit(struct ready_runs *ready, void (*visit)(void *, const struct ready_run *),
                 void *context)
{
    size_t next = 0;

    array_sort(&ready->newest, placed.address);
    array_each (run, &ready->sorted) {
        while (next < ready->newest.count &&
               ready->newest.items[next].placed.address < run->placed.address)
            visit(context, &ready->newest.items[next++]);
        visit(context, run);
    }
    while (next < ready->newest.count)
        visit(context, &ready->newest.items[next++]);
}

void ready_free(struct ready_runs *ready)
{
    array_free(&ready->sorted);
    array_free(&ready->newest);
}
