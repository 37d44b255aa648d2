#include "profile/ranking.h"

#include "base/map.h"
#include "base/sort.h"

static rank_array first_of(rank_array ranks, size_t top)
{
    array_sort(&ranks, key);
    if (top && top < ranks.count)
        ranks.count = top;
    return ranks;
}

rank_array rank_functions(const struct profile *profile, size_t top)
{
    rank_array ranks = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        uint64_t cost = profile->sampling.event ? function->sample_weight : function->instructions;
        array_push(&ranks, (struct rank){~cost, i});
    }
    return first_of(ranks, top);
}

rank_array rank_threads(const struct profile *profile, size_t top)
{
    rank_array ranks = {0};
    for (uint32_t i = 0; i < profile->threads.count; i++)
        array_push(&ranks, (struct rank){~profile->threads.items[i].instructions, i});
    return first_of(ranks, top);
}

process_array process_totals(const struct profile *profile)
{
    process_array processes = {0};
    struct map numbers = {0};
    array_reserve(&processes, 1);
    array_each (thread, &profile->threads) {
        uint64_t *number = map_put(&numbers, (uint32_t)thread->pid);
        if (!*number) {
            array_push(&processes, (struct process_total){.pid = thread->pid});
            *number = processes.count;
        }
        processes.items[*number - 1].threads++;
        processes.items[*number - 1].instructions += thread->instructions;
    }
    map_free(&numbers);
    return processes;
}
