/* The builder's side of --stacks and --only, with this test's own functions as the program. */
#include "unit.h"

#include <string.h>
#include <sys/auxv.h>

#include "collect/count_builder.h"
#include "render/report.h"
#include "symbols/image.h"

#define FUNCTION(label, symbol)                                                                    \
    ".globl " #label "\n.type " symbol ", %function\n" symbol ": nop\n" #label ": nop\n"           \
    ".size " symbol ", . - " symbol "\n"

/* Each label lies inside a function. */
extern const char in_a[], in_b[], in_c[], in_c_cold[], in_c_copy[], in_area[];
__asm__(".pushsection .text\n" FUNCTION(in_a, "a") FUNCTION(in_b, "b") FUNCTION(in_c, "c")
            FUNCTION(in_c_copy, "c.isra.0") FUNCTION(in_area, "_ZN5shape4areaEi.part.1")
                FUNCTION(in_c_cold, "c.cold") ".popsection");

static struct profile profile;
static struct count_builder *builder;
static uint32_t mapping;

static void begin(const char *only)
{
    struct image *self = image_from_path("/proc/self/exe");
    uint64_t entry = elf64_getehdr(self->elf)->e_entry;
    uint64_t offset = (uint64_t)(image_bytes(self, entry, 1) - self->bytes);
    struct file_identity file = self->identity;
    image_free(self);
    profile_free(&profile);
    if (only)
        profile_set_fact(&profile, "only", only);
    builder = count_builder_new(&profile);
    mapping = count_builder_add_mapping(
        builder,
        &(struct count_mapping){MAPPING_FILE, 1, getauxval(AT_ENTRY), offset, "/proc/self/exe",
                                file.device, file.inode, file.size, file.modified_ns});
}

static uint32_t add(uint32_t parent, const char *code, uint64_t calls, uint64_t instructions)
{
    count_builder_add_run(builder,
                          &(struct count_run){mapping, (uintptr_t)code, (const uint8_t *)code, 1,
                                              .instructions = 1, .count = instructions,
                                              .target_mapping = COUNT_NO_MAPPING});
    return count_builder_add_context(builder, parent, mapping, (uintptr_t)code, calls,
                                     instructions);
}

static void assert_folded(const char *expected)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    report_folded(out, &profile, &(struct report_options){0});
    fclose(out);
    assert_string_equal(text, expected);
    assert_int_equal(profile.warnings.count, 0);
    free(text);
}

static struct function_start row_for(const char *only, const char *code)
{
    struct function_start *rows;
    size_t count = count_builder_function_starts(builder, mapping, only, &rows);
    struct function_start found = {0};
    for (size_t i = 0; i < count; i++) {
        assert_true(i == 0 || rows[i - 1].address < rows[i].address);
        if (rows[i].address <= (uintptr_t)code)
            found = rows[i];
    }
    free(rows);
    return found;
}

TEST(the_table_joins_cold_parts_and_chooses_copies)
{
    begin("c");
    assert_int_equal(row_for("c", (const char *)begin).entry, (uintptr_t)begin);
    assert_int_equal(row_for("c", in_c_cold).entry, row_for("c", in_c).address);
    assert_true(row_for("c", in_c).chosen && row_for("c", in_c_cold).chosen);
    assert_true(row_for("c", in_c_copy).chosen);
    assert_false(row_for("c", in_b).chosen);
    count_builder_finish(builder);
    assert_non_null(strstr(profile.warnings.items[0], "never ran"));
}

TEST(a_function_has_several_spellings)
{
    static const char *const names[] = {"shape::area", "shape::area(int)", "_ZN5shape4areaEi",
                                        "shape::area(int) [clone .part.1]", "shape::are"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        begin(names[i]);
        assert_int_equal(row_for(names[i], in_area).chosen, i < 4);
        count_builder_finish(builder);
    }
    assert_non_null(strstr(profile.warnings.items[0], "nearest names: shape::area"));
}

TEST(equal_contexts_merge_and_recursion_counts_once)
{
    begin(NULL);
    uint32_t a = add(COUNT_NO_CONTEXT, in_a, 1, 1);
    add(add(add(a, in_b, 2, 10), in_c, 3, 100), in_b, 4, 1000);
    add(add(add(COUNT_NO_CONTEXT, in_a, 0, 1), in_b, 1, 10), in_c_cold, 1, 100);
    add(a, in_c, 0, 0);
    count_builder_finish(builder);
    assert_folded("a 2\na;b 20\na;b;c 200\na;b;c;b 1000\n");
    assert_int_equal(profile.contexts.count, 4);
    const uint64_t inclusive[] = {1222, 1220, 1200};
    for (size_t i = 0; i < LENGTH(inclusive); i++)
        assert_int_equal(profile.functions.items[i].inclusive, inclusive[i]);
    size_t count;
    const struct profile_call *calls = profile_callers(&profile, 1, &count);
    assert_int_equal(count, 2);
    assert_int_equal(calls[0].calls, 3);
    assert_int_equal(calls[1].calls, 4);
}

TEST(frames_outside_the_chosen_function_are_dropped)
{
    begin("b");
    uint32_t a = add(COUNT_NO_CONTEXT, in_a, 0, 0);
    add(add(add(a, in_c, 0, 0), in_b, 1, 5), in_c, 1, 7);
    add(a, in_b, 1, 5);
    count_builder_finish(builder);
    assert_folded("b 10\nb;c 7\n");
    assert_int_equal(profile.functions.count, 2);
}

TEST(a_million_frames_need_no_recursion)
{
    begin(NULL);
    uint32_t context = add(COUNT_NO_CONTEXT, in_a, 1, 1);
    for (int i = 0; i < 1000000; i++)
        context = add(context, i % 2 ? in_c : in_b, 1, 1);
    count_builder_finish(builder);
    assert_int_equal(profile.functions.items[1].inclusive, 1000000);
    assert_int_equal(profile.functions.items[2].inclusive, 999999);
    profile_free(&profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_joins_cold_parts_and_chooses_copies),
        cmocka_unit_test(a_function_has_several_spellings),
        cmocka_unit_test(equal_contexts_merge_and_recursion_counts_once),
        cmocka_unit_test(frames_outside_the_chosen_function_are_dropped),
        cmocka_unit_test(a_million_frames_need_no_recursion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
