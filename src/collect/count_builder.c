/* Takes in mappings and runs. count_functions.c and count_calls.c make sense of them. */
#include "collect/count_builder.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "collect/count_files.h"
#include "collect/count_only.h"
#include "collect/count_stacks.h"
#include "symbols/lines.h"
#include "symbols/sources.h"

/* Runs pile up unmerged until they have doubled, which costs less than a table of them. */
enum {
    FEWEST_RUNS_TO_MERGE = 64 * 1024,
    FEWEST_RUNS_TO_COMPACT = 2 * 1024
};

/* Compared as bytes, so it has no padding. */
struct mapping {
    uint64_t start, file_offset;
    uint32_t module;
    int pid; /* only for generated code */
};

struct count_builder {
    struct profile *profile;
    ARRAY(struct count_module) modules;
    ARRAY(struct mapping) mappings;
    struct count_files files;
    struct map mapping_numbers;   /* from a mapping's hash to its index plus 1 */
    struct map thread_numbers;    /* from pid and tid to an index plus 1 */
    struct context_tree contexts; /* whose functions are sites */
    site_array sites;
};

struct count_builder *count_builder_new(struct profile *profile)
{
    struct count_builder *builder = xcalloc(1, sizeof *builder);
    builder->profile = profile;
    return builder;
}

static uint32_t find_module(const struct count_builder *builder, enum module_kind kind,
                            const struct file_identity *identity)
{
    for (uint32_t i = 0; i < builder->modules.count; i++)
        if (builder->profile->modules.items[i].kind == kind &&
            file_identity_equal(&builder->modules.items[i].identity, identity))
            return i;
    return PROFILE_NONE;
}

void count_builder_offer_file(struct count_builder *builder, int fd)
{
    struct stat status;
    if (fstat(fd, &status) == 0) {
        struct file_identity identity = file_identity(&status);
        if (find_module(builder, MODULE_FILE, &identity) == PROFILE_NONE)
            count_files_offer(&builder->files, fd, &identity);
    }
    close(fd);
}

void count_builder_expect_file(struct count_builder *builder, const char *path)
{
    count_files_expect(&builder->files, path);
}

static void warn_nameless(struct profile *profile, const char *path)
{
    profile_warn(profile,
                 "%s was changed, deleted or unreadable when tare came to read it, so its "
                 "functions are counted as one; leave it in place during the run to get names",
                 path);
}

static uint32_t module_for(struct count_builder *builder, const struct count_mapping *mapping)
{
    struct profile *profile = builder->profile;
    struct count_module module = {0};
    struct profile_module stored = {MODULE_GENERATED, .path = "[generated]"};
    if (mapping->kind == MAPPING_VDSO) {
        stored = (struct profile_module){MODULE_VDSO, .path = "[vdso]"};
    } else if (mapping->kind == MAPPING_FILE) {
        stored = (struct profile_module){MODULE_FILE, .path = mapping->path};
        module.identity = (struct file_identity){mapping->device, mapping->inode,
                                                 mapping->file_size, mapping->modified_ns};
    }
    uint32_t known = find_module(builder, stored.kind, &module.identity);
    if (known != PROFILE_NONE)
        return known;

    stored.path = arena_strdup(&profile->arena, stored.path ? stored.path : "[unknown]");
    count_files_load(&builder->files, &module, &stored, &profile->arena);
    array_push(&profile->modules, stored);
    array_push(&builder->modules, module);
    return (uint32_t)builder->modules.count - 1;
}

uint32_t count_builder_add_mapping(struct count_builder *builder,
                                   const struct count_mapping *mapping)
{
    struct mapping wanted = {.module = module_for(builder, mapping)};
    if (mapping->kind == MAPPING_GENERATED) {
        wanted.pid = mapping->pid;
    } else {
        wanted.start = mapping->start;
        wanted.file_offset = mapping->file_offset;
    }
    for (uint64_t seed = 0;; seed++) {
        uint64_t *number =
            map_put(&builder->mapping_numbers, hash_bytes(&wanted, sizeof wanted, seed));
        if (!*number) {
            array_push(&builder->mappings, wanted);
            *number = builder->mappings.count;
        }
        if (memcmp(&builder->mappings.items[*number - 1], &wanted, sizeof wanted) == 0)
            return (uint32_t)*number - 1;
    }
}

static uint64_t module_address(const struct count_builder *builder, const struct mapping *mapping,
                               uint64_t address)
{
    const struct image *image = builder->modules.items[mapping->module].image;
    uint64_t offset = address - mapping->start + mapping->file_offset;
    return image ? image_address(image, offset) : offset;
}

/* Keeps one copy of code that is not the file's, and returns its offset. */
static uint32_t keep_code(struct count_builder *builder, const struct mapping *mapping,
                          uint64_t address, const struct count_run *run)
{
    struct count_module *module = &builder->modules.items[mapping->module];
    byte_array *code = &builder->profile->modules.items[mapping->module].code;
    for (uint64_t seed = address;; seed = hash_bytes(&seed, sizeof seed, 0)) {
        uint64_t *place = map_put(&module->code_offsets, hash_bytes(run->code, run->size, seed));
        if (!*place) {
            *place = code->count + 1;
            *map_put(&module->code_pids, code->count) = (uint64_t)mapping->pid;
            bytes_append(code, run->code, run->size);
        }
        size_t offset = *place - 1;
        if (offset + run->size <= code->count &&
            memcmp(code->items + offset, run->code, run->size) == 0)
            return (uint32_t)offset;
    }
}

/* Other slots are ordinary variables, whose last value says nothing about earlier calls. */
static bool in_offset_table(const struct count_module *module, uint64_t slot)
{
    for (size_t i = 0; i < LENGTH(module->offset_tables); i++)
        if (slot - module->offset_tables[i].start < module->offset_tables[i].size)
            return true;
    return false;
}

static void set_target(const struct count_builder *builder, const struct count_run *run,
                       struct profile_run *stored)
{
    uint32_t module = builder->mappings.items[run->mapping].module;
    uint64_t load_bias = run->address - stored->address;
    bool direct =
        run->ending == ENDS_CONDITIONAL || run->ending == ENDS_JUMP || run->ending == ENDS_CALL;
    if (!direct &&
        !(run->slot && in_offset_table(&builder->modules.items[module], run->slot - load_bias)))
        return;
    if (run->target_mapping != COUNT_NO_MAPPING) {
        const struct mapping *mapping = &builder->mappings.items[run->target_mapping];
        stored->target_module = mapping->module;
        stored->target = module_address(builder, mapping, run->target);
    } else if (direct) {
        stored->target_module = module;
        stored->target = run->target - load_bias;
    }
}

static void merge_if_doubled(struct count_builder *builder, uint32_t index, size_t fewest)
{
    run_array *runs = &builder->profile->modules.items[index].runs;
    struct count_module *module = &builder->modules.items[index];
    if (runs->count >= fewest && runs->count >= 2 * module->merged_runs) {
        count_merge_runs(runs);
        module->merged_runs = runs->count;
    }
}

void count_builder_compact(struct count_builder *builder)
{
    for (uint32_t i = 0; i < builder->modules.count; i++)
        merge_if_doubled(builder, i, FEWEST_RUNS_TO_COMPACT);
}

static bool is_original(const struct count_module *module, uint64_t address, const uint8_t *code,
                        uint32_t size)
{
    const uint8_t *original = module->image ? image_bytes(module->image, address, size) : NULL;
    return original && memcmp(original, code, size) == 0;
}

static void store_run(struct count_builder *builder, uint32_t module, const struct profile_run *run)
{
    run_array *runs = &builder->profile->modules.items[module].runs;
    merge_if_doubled(builder, module, FEWEST_RUNS_TO_MERGE);
    if (!runs->capacity)
        array_reserve(runs,
                      MIN(builder->modules.items[module].expected_runs, FEWEST_RUNS_TO_MERGE));
    array_push(runs, *run);
}

bool count_builder_place_run(struct count_builder *builder, const struct count_run *run,
                             struct placed_run *placed)
{
    const struct mapping *mapping = &builder->mappings.items[run->mapping];
    struct count_module *module = &builder->modules.items[mapping->module];
    struct profile_run stored = {.address = module_address(builder, mapping, run->address),
                                 .target_module = PROFILE_NONE};
    set_target(builder, run, &stored);
    *placed =
        (struct placed_run){stored.address,       stored.target,        mapping->module,
                            stored.target_module, (uint16_t)run->size,  (uint8_t)run->instructions,
                            (uint8_t)run->loads,  (uint8_t)run->stores, (uint8_t)run->ending};
    module->expected_runs++;
    return run->size && !run->slot && is_original(module, stored.address, run->code, run->size);
}

void count_builder_add_placed(struct count_builder *builder, const struct placed_run *placed,
                              struct run_counts counts)
{
    store_run(builder, placed->module,
              &(struct profile_run){placed->address, counts.count, counts.taken,
                                    counts.rep_iterations, placed->target, placed->target_module,
                                    .code = PROFILE_NONE, placed->size, placed->instructions,
                                    placed->loads, placed->stores, placed->ending});
}

void count_builder_add_run(struct count_builder *builder, const struct count_run *run)
{
    if (!run->size || (!run->count && !run->rep_iterations))
        return;
    const struct mapping *mapping = &builder->mappings.items[run->mapping];
    struct count_module *module = &builder->modules.items[mapping->module];
    struct profile_run stored = {
        .address = module_address(builder, mapping, run->address),
        .count = run->count,
        .taken = run->ending == ENDS_CONDITIONAL ? run->taken : 0,
        .rep_iterations = run->rep_iterations,
        .target_module = PROFILE_NONE,
        .code = PROFILE_NONE,
        .size = run->size,
        .instructions = run->instructions,
        .loads = run->loads,
        .stores = run->stores,
        .ending = run->ending,
    };
    if (!is_original(module, stored.address, run->code, run->size))
        stored.code = keep_code(builder, mapping, stored.address, run);
    set_target(builder, run, &stored);
    store_run(builder, mapping->module, &stored);
}

size_t count_builder_function_starts(struct count_builder *builder, uint32_t mapping,
                                     const char *only, struct function_start **starts)
{
    const struct mapping *mapped = &builder->mappings.items[mapping];
    struct count_module *module = &builder->modules.items[mapped->module];
    count_choose(module, &builder->profile->modules.items[mapped->module], only);
    function_start_array rows = count_function_starts(module, mapped->start, mapped->file_offset);
    *starts = rows.items;
    return rows.count;
}

static uint32_t site_for(struct count_builder *builder, const struct mapping *mapping,
                         uint64_t address)
{
    struct count_module *module = &builder->modules.items[mapping->module];
    address = module_address(builder, mapping, address);
    uint64_t key = hash_bytes(&address, sizeof address, (uint64_t)mapping->pid);
    uint64_t *number = map_put(&module->site_numbers, key);
    if (!*number) {
        array_push(&builder->sites, (struct count_site){address, mapping->module, mapping->pid,
                                                        .function = PROFILE_NONE});
        *number = builder->sites.count;
    }
    return (uint32_t)*number - 1;
}

uint32_t count_builder_add_context(struct count_builder *builder, uint32_t parent, uint32_t mapping,
                                   uint64_t address, uint64_t calls, uint64_t instructions)
{
    uint32_t site = site_for(builder, &builder->mappings.items[mapping], address);
    builder->sites.items[site].used |= calls || instructions;
    return context_tree_add(&builder->contexts,
                            (struct profile_context){parent, site, calls, instructions});
}

uint32_t count_builder_locate(const struct count_builder *builder, uint32_t mapping,
                              uint64_t *address)
{
    *address = module_address(builder, &builder->mappings.items[mapping], *address);
    return builder->mappings.items[mapping].module;
}

uint32_t count_builder_mark(struct count_builder *builder, uint32_t mapping, uint64_t *address)
{
    const struct mapping *mapped = &builder->mappings.items[mapping];
    const struct image *image = builder->modules.items[mapped->module].image;
    struct count_run run = {mapping, *address, .size = 1, .count = 1};
    *address = module_address(builder, mapped, *address);
    const uint8_t *code = image ? image_bytes(image, *address, 1) : NULL;
    run.code = code ? code : (const uint8_t *)"";
    count_builder_add_run(builder, &run);
    return mapped->module;
}

void count_builder_add_thread(struct count_builder *builder, int pid, int tid,
                              uint64_t instructions)
{
    struct profile *profile = builder->profile;
    uint64_t *number = map_put(&builder->thread_numbers, (uint64_t)pid << 32 | (uint32_t)tid);
    if (!*number) {
        array_push(&profile->threads, (struct profile_thread){pid, tid, 0});
        *number = profile->threads.count;
    }
    profile->threads.items[*number - 1].instructions += instructions;
}

static void add_totals(struct profile *profile)
{
    enum {
        INSTRUCTIONS,
        LOADS,
        STORES,
        BRANCHES,
        CONDITIONAL,
        REPEATS,
        TOTALS
    };
    static const char *const names[TOTALS] = {
        "instructions", "loads", "stores", "branches", "conditional_branches", "rep_iterations"};
    uint64_t sums[TOTALS] = {0};
    array_each (module, &profile->modules) {
        array_each (run, &module->runs) {
            sums[INSTRUCTIONS] += run->count * run->instructions;
            sums[LOADS] += run->count * run->loads;
            sums[STORES] += run->count * run->stores;
            sums[BRANCHES] += run->ending != ENDS_FALLING ? run->count : 0;
            sums[CONDITIONAL] += run->ending == ENDS_CONDITIONAL ? run->count : 0;
            sums[REPEATS] += run->rep_iterations;
        }
    }
    for (size_t i = 0; i < TOTALS; i++)
        profile_set_total(profile, names[i], figure_count(sums[i], SOURCE_EXACT));
}

static void finish_module(struct count_builder *builder, uint32_t index, struct namer *namer)
{
    struct profile *profile = builder->profile;
    struct count_module *module = &builder->modules.items[index];
    const struct profile_module *stored = &profile->modules.items[index];
    if ((module->image && image_spoilt(module->image)) ||
        (module->debug && image_spoilt(module->debug)))
        count_drop_symbols(module);
    if (!module->image && stored->kind == MODULE_FILE && stored->runs.count)
        warn_nameless(profile, stored->path);
    count_find_functions(profile, index, module, namer, &builder->sites);
    if (module->image && stored->runs.count) {
        lines_read(profile, index, module->image);
        sources_keep(profile, index, module->image);
    }
    count_drop_symbols(module);
    map_free(&module->code_offsets);
    map_free(&module->code_pids);
    map_free(&module->site_numbers);
    map_free(&module->chosen);
}

void count_builder_finish(struct count_builder *builder)
{
    struct namer namer = {.profile = builder->profile};
    count_explain_only(builder->profile, builder->modules.items);
    for (uint32_t i = 0; i < builder->modules.count; i++)
        finish_module(builder, i, &namer);
    namer_free(&namer);
    count_find_calls(builder->profile, builder->modules.items);
    count_finish_stacks(builder->profile, &builder->contexts, &builder->sites);
    add_totals(builder->profile);

    array_each (module, &builder->modules)
        map_free(&module->entries);
    count_files_free(&builder->files);
    array_free(&builder->modules);
    array_free(&builder->mappings);
    array_free(&builder->sites);
    map_free(&builder->mapping_numbers);
    map_free(&builder->thread_numbers);
    free(builder);
}
