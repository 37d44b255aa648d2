/* Merging and splitting runs. */
#include <sys/param.h>

#include "base/sort.h"
#include "collect/count_module.h"
#include "x86/instruction.h"

static bool same_run(const struct profile_run *a, const struct profile_run *b)
{
    return a->size == b->size && a->code == b->code && a->instructions == b->instructions &&
           a->ending == b->ending && a->target == b->target && a->target_module == b->target_module;
}

/* Code that is rewritten again and again leaves any number of runs at one address. Looking back
 * only so far keeps merging linear; a repeat that is missed costs memory, not accuracy. */
enum {
    FURTHEST_LOOK_BACK = 64
};

static struct profile_run *find_twin(struct profile_run *runs, size_t count,
                                     const struct profile_run *run)
{
    for (size_t back = 1; back <= MIN(count, FURTHEST_LOOK_BACK); back++) {
        struct profile_run *other = &runs[count - back];
        if (other->address != run->address)
            break;
        if (same_run(other, run))
            return other;
    }
    return NULL;
}

void count_merge_runs(run_array *runs)
{
    array_sort(runs, address);
    size_t kept = 0;
    array_each (run, runs) {
        struct profile_run *twin = find_twin(runs->items, kept, run);
        if (twin) {
            twin->count += run->count;
            twin->taken += run->taken;
            twin->rep_iterations += run->rep_iterations;
        } else {
            runs->items[kept++] = *run;
        }
    }
    runs->count = kept;
}

bool count_split_run(struct profile_run *run, const uint8_t *code, uint64_t address,
                     struct profile_run *rest)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    struct profile_run head = {.address = run->address,
                               .count = run->count,
                               .target_module = PROFILE_NONE,
                               .code = run->code};
    while (head.address + head.size < address) {
        ZydisDecodedInstruction instruction;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code + head.size, run->size - head.size,
                                               &instruction, operands)))
            return false;
        struct x86_cost cost = x86_cost(&instruction, operands);
        head.size += instruction.length;
        head.instructions++;
        head.loads += cost.load;
        head.stores += cost.store;
    }
    if (head.size >= run->size || head.instructions > run->instructions ||
        head.loads > run->loads || head.stores > run->stores)
        return false;
    *rest = *run;
    rest->address += head.size;
    rest->code += run->code == PROFILE_NONE ? 0 : head.size;
    rest->size -= head.size;
    rest->instructions -= head.instructions;
    rest->loads -= head.loads;
    rest->stores -= head.stores;
    *run = head;
    return true;
}
