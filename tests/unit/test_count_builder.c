#include "unit.h"

#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "collect/count_builder.h"
#include "symbols/demangle.h"
#include "symbols/image.h"
#include "symbols/lines.h"

/* push %rax; pop %rax; nop; ret */
static const uint8_t code[] = {0x50, 0x58, 0x90, 0xc3};

static void add_run(struct count_builder *builder, uint32_t mapping, uint64_t address,
                    uint64_t count)
{
    count_builder_add_run(builder, &(struct count_run){mapping, address, code, sizeof code,
                                                       .instructions = 4, .loads = 2, .stores = 1,
                                                       ENDS_RETURN, count,
                                                       .target_mapping = COUNT_NO_MAPPING});
}

static const struct profile_function *function_named(const struct profile *profile,
                                                     const char *name)
{
    static const struct profile_function none;
    array_each (function, &profile->functions)
        if (strcmp(function->name, name) == 0)
            return function;
    assert_string_equal(name, "a function of the profile");
    return &none;
}

TEST(generated_code_is_named_and_split_by_the_perf_map)
{
    struct profile profile = {0};
    struct count_builder *builder = count_builder_new(&profile);
    uint32_t mapping = count_builder_add_mapping(
        builder, &(struct count_mapping){MAPPING_GENERATED, getpid(), .start = 0x1000});
    add_run(builder, mapping, 0x1000, 10);
    add_run(builder, mapping, 0x2000, 1);
    add_run(builder, mapping, 0x3000, 2);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fputs("1000 1 stale\nnonsense\n1000 1 first\n0x1001 0x3 JS:second part\n", map);
    fclose(map);
    count_builder_finish(builder);
    unlink(path);

    assert_int_equal(profile.functions.count, 3);
    assert_int_equal(function_named(&profile, "first")->instructions, 10);
    assert_int_equal(function_named(&profile, "JS:second part")->instructions, 30);
    assert_int_equal(function_named(&profile, "JS:second part")->calls, 10);
    assert_int_equal(function_named(&profile, "[generated code]")->instructions, 12);
    assert_int_equal(profile_total(&profile, "loads")->count, 26);
    assert_int_equal(profile_total(&profile, "stores")->count, 13);
    assert_int_equal(profile_total(&profile, "branches")->count, 13);
    profile_free(&profile);
}

TEST(many_processes_with_the_same_code_share_its_runs)
{
    struct profile profile = {0};
    struct count_builder *builder = count_builder_new(&profile);
    for (int pid = 1; pid <= 3000; pid++) {
        struct count_mapping mapping = {MAPPING_FILE, pid, (uint64_t)pid << 20, .path = "/gone"};
        uint32_t number = count_builder_add_mapping(builder, &mapping);
        assert_int_equal(count_builder_add_mapping(builder, &mapping), number);
        for (uint64_t i = 0; i < 100; i++)
            add_run(builder, number, mapping.start + 4 * i, 1);
        count_builder_add_thread(builder, 1, 1, 400);
    }
    assert_true(profile.modules.items[0].runs.capacity < 100000);
    count_builder_finish(builder);
    assert_int_equal(profile.modules.items[0].runs.count, 100);
    assert_int_equal(profile.modules.items[0].code.count, 400);
    assert_int_equal(function_named(&profile, "[gone]")->instructions, 1200000);
    assert_int_equal(profile.threads.count, 1);
    assert_int_equal(profile.threads.items[0].instructions, 1200000);
    assert_non_null(strstr(profile.warnings.items[0], "/gone"));
    profile_free(&profile);
}

/* Counts a run in a copy of this test, which is deleted or emptied once the builder has it. */
static struct profile count_in_copy(bool empty_it)
{
    char path[] = "/tmp/tare-test-XXXXXX";
    int fd = mkstemp(path);
    struct image *self = image_from_path("/proc/self/exe");
    assert_int_equal(write(fd, self->bytes, self->size), self->size);
    assert_int_equal(ftruncate(fd, 64 << 20), 0); /* large enough to be mapped, not copied */
    uint64_t entry = elf64_getehdr(self->elf)->e_entry;
    uint64_t offset = (uint64_t)(image_bytes(self, entry, 1) - self->bytes);
    image_free(self);
    struct stat status;
    fstat(fd, &status);
    struct file_identity file = file_identity(&status);

    struct profile profile = {0};
    struct count_builder *builder = count_builder_new(&profile);
    count_builder_offer_file(builder, fd);
    if (!empty_it)
        unlink(path);
    uint32_t mapping = count_builder_add_mapping(
        builder, &(struct count_mapping){MAPPING_FILE, 1, 0, 0, path, file.device, file.inode,
                                         file.size, file.modified_ns});
    if (empty_it)
        assert_int_equal(truncate(path, 0), 0);
    add_run(builder, mapping, offset, 1);
    count_builder_finish(builder);
    unlink(path);
    return profile;
}

TEST(a_deleted_file_keeps_its_names)
{
    struct profile profile = count_in_copy(false);
    assert_int_equal(function_named(&profile, "_start")->instructions, 4);
    const struct profile_module *module = &profile.modules.items[0];
    assert_memory_equal(module->code.items + module->runs.items[0].code, code, sizeof code);
    assert_true(module->parts.items[0].size > sizeof code);
    profile_free(&profile);
}

TEST(a_file_emptied_during_the_run_loses_only_its_names)
{
    struct profile profile = count_in_copy(true);
    assert_int_equal(profile_total(&profile, "instructions")->count, 4);
    assert_true(profile.functions.items[0].flags & FUNCTION_UNNAMED);
    assert_int_equal(profile.warnings.count, 1);
    profile_free(&profile);
}

TEST(lines_are_looked_up_only_in_the_same_build)
{
    struct image *self = image_from_path("/proc/self/exe");
    if (!self->build_id || !image_section(self, ".debug_line")) {
        image_free(self);
        print_message("this test was built without DWARF or a build id\n");
        skip();
        return;
    }
    struct profile profile = {0};
    struct profile_module module = {MODULE_FILE, "self", "00", .debug_path = "/proc/self/exe"};
    uint64_t load_bias = getauxval(AT_ENTRY) - elf64_getehdr(self->elf)->e_entry;
    uint64_t address = (uintptr_t)count_in_copy - load_bias;
    array_push(&module.parts, (struct profile_part){address, .size = 1});
    array_push(&profile.modules, module);
    array_push(&profile.functions, (struct profile_function){.address = address});
    assert_false(lines_look_up(&profile, 0));
    profile.modules.items[0].build_id = self->build_id;
    assert_true(lines_look_up(&profile, 0));
    assert_string_equal(basename(profile.functions.items[0].file), "test_count_builder.c");
    profile_free(&profile);
    image_free(self);
}

static void assert_demangles(const char *symbol, const char *expected)
{
    char *name = demangle(symbol);
    assert_string_equal(name, expected);
    free(name);
}

TEST(cpp_and_both_kinds_of_rust_symbol_are_demangled)
{
    assert_demangles("_ZN5shape4areaEi", "shape::area(int)");
    assert_demangles("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    assert_demangles("_RNvCs1234_5crate4work", "crate::work");
    assert_null(demangle("_Zap!"));
}

int main(void)
{
    /* First, since cmocka puts its own SIGBUS handler back after each test. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_emptied_during_the_run_loses_only_its_names),
        cmocka_unit_test(a_deleted_file_keeps_its_names),
        cmocka_unit_test(generated_code_is_named_and_split_by_the_perf_map),
        cmocka_unit_test(many_processes_with_the_same_code_share_its_runs),
        cmocka_unit_test(lines_are_looked_up_only_in_the_same_build),
        cmocka_unit_test(cpp_and_both_kinds_of_rust_symbol_are_demangled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
