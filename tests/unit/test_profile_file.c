#include "unit.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/io.h"
#include "profile/file.h"
#include "profile/file_format.h"
#include "render/report.h"

static void add_module(struct profile *profile, size_t runs)
{
    uint32_t index = (uint32_t)profile->modules.count;
    struct profile_module module = {MODULE_FILE, "/lib/a.so", .build_id = "abcd"};
    bytes_append(&module.code, "\x90\x90\x75\x00\xc3", 5);
    array_push(&module.parts, (struct profile_part){0x1000, 5, 0, index});
    array_push(&module.source_files, "a.c");
    array_push(&module.lines, (struct profile_line){0x1000, 0, 7});
    array_push(&module.lines, (struct profile_line){0x1005, 0, 0});
    for (uint64_t i = 0; i < runs; i++) {
        struct profile_run run = {.address = 0x1000 + i,
                                  .count = UINT64_MAX - i * i,
                                  .taken = i,
                                  .rep_iterations = i % 2,
                                  .target = i % 3 ? 0x900 : 0,
                                  .target_module = i % 3 ? 0 : PROFILE_NONE,
                                  .function = index,
                                  .code = i < 3 ? (uint32_t)i : PROFILE_NONE,
                                  .size = 2,
                                  .instructions = 2,
                                  .loads = 1,
                                  .ending = ENDS_CONDITIONAL};
        array_push(&module.runs, run);
    }
    array_push(&profile->modules, module);
    array_push(&profile->functions,
               (struct profile_function){"a:f", "f", "f", "a.c", 7, index, 0, 0x1000, 3, UINT64_MAX,
                                         1, .samples = 0});
    array_push(&profile->calls, (struct profile_call){0, index, 3});
}

static struct profile example(size_t runs)
{
    struct profile profile;
    profile_start(&profile, "count", (char *[]){"./a", "\xff", NULL});
    profile_set_environment(&profile, (char *[]){"TOKEN=hunter2", NULL});
    profile_warn(&profile, "warning %d", 1);
    profile_warn(&profile, "warning 1");
    profile_set_total(&profile, "instructions", figure_count(UINT64_MAX, SOURCE_EXACT));
    profile_set_total(&profile, "cycles", figure_missing("no PMU"));
    profile_set_total(&profile, "memory_stall",
                      (struct figure){.source = SOURCE_MODEL, .value = 0.5, RANGE_BOUNDS, 0.25, 1});
    array_push(&profile.threads, (struct profile_thread){1, 2, 3});
    array_push(&profile.threads, (struct profile_thread){1, 3, 3});
    add_module(&profile, 4);
    add_module(&profile, runs);
    return profile;
}

static byte_array saved(const struct profile *profile)
{
    int fd = memfd_create("profile", 0);
    assert_true(profile_write(profile, fd));
    byte_array file = {0};
    size_t size = (size_t)lseek(fd, 0, SEEK_CUR);
    file.count = (size_t)pread(fd, array_reserve(&file, size), size, 0);
    close(fd);
    return file;
}

static byte_array example_file(size_t runs)
{
    struct profile profile = example(runs);
    byte_array file = saved(&profile);
    profile_free(&profile);
    return file;
}

static bool load(struct profile *profile, const uint8_t *bytes, size_t size, struct error *error)
{
    int fd = memfd_create("profile", 0);
    assert_true(write_fully(fd, bytes, size));
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    bool loaded = profile_read(profile, path, error);
    close(fd);
    return loaded;
}

static void assert_refused(const uint8_t *bytes, size_t size, const char *words)
{
    struct profile profile;
    struct error error = {0};
    assert_false(load(&profile, bytes, size, &error));
    assert_non_null(strstr(error.message, words));
}

static void reseal(byte_array *file)
{
    struct file_header *header = (struct file_header *)file->items;
    header->body_size = file->count - sizeof *header;
    header->checksum = (uint32_t)crc32_z(0, file->items + sizeof *header, header->body_size);
}

TEST(a_profile_survives_the_round_trip)
{
    struct profile before = example(5000);
    byte_array file = saved(&before);
    struct profile after;
    struct error error;
    assert_true(load(&after, file.items, file.count, &error));
    assert_memory_equal(before.modules.items[1].runs.items, after.modules.items[1].runs.items,
                        5000 * sizeof(struct profile_run));
    assert_int_equal(after.warnings.count, 1);
    assert_int_equal(profile_total(&after, "instructions")->count, UINT64_MAX);
    assert_string_equal(profile_total(&after, "cycles")->missing, "no PMU");
    assert_true(profile_total(&after, "memory_stall")->low == 0.25);
    assert_int_equal(profile_line_at(&after.modules.items[0], 0x1004)->line, 7);
    assert_null(profile_line_at(&after.modules.items[0], 0x1005));
    assert_non_null(memmem(file.items, file.count, "TOKEN", 5));
    assert_null(memmem(file.items, file.count, "hunter2", 7));

    byte_array again = saved(&after);
    assert_int_equal(again.count, file.count);
    assert_memory_equal(again.items, file.items, file.count);
    array_free(&again);
    array_free(&file);
    profile_free(&before);
    profile_free(&after);
}

TEST(every_cut_and_every_changed_byte_is_refused)
{
    byte_array file = example_file(4);
    for (size_t size = 1; size < file.count; size++)
        assert_refused(file.items, size, "cut off");
    for (size_t i = 0; i < file.count; i++) {
        file.items[i] ^= 4;
        assert_refused(file.items, file.count,
                       i < offsetof(struct file_header, version)    ? "not a tare profile"
                       : i < offsetof(struct file_header, checksum) ? "newer"
                       : i < sizeof(struct file_header)             ? "measure again"
                                                                    : "checksum");
        file.items[i] ^= 4;
    }
    array_free(&file);
}

TEST(unknown_sections_are_skipped_and_bombs_refused)
{
    byte_array file = example_file(4);
    bytes_append(&file, &(struct section_header){{'N', 'E', 'X', 'T'}, 0, 1, UINT32_MAX},
                 sizeof(struct section_header));
    array_push(&file, 0);
    reseal(&file);
    struct profile profile;
    struct error error;
    assert_true(load(&profile, file.items, file.count, &error));
    profile_free(&profile);

    memcpy(file.items + file.count - 1 - sizeof(struct section_header), "FUNC", SECTION_TAG_SIZE);
    reseal(&file);
    assert_refused(file.items, file.count, "corrupt");
    array_free(&file);
}

/* The checksum is put right, so that damage reaches the sections; what loads must also render. */
TEST(fuzzed_profiles_are_refused_or_shown)
{
    byte_array originals[] = {example_file(6), example_file(2500)};
    FILE *sink = fopen("/dev/null", "w");
    uint64_t seed = 2;
    size_t accepted = 0;
    enum {
        ROUNDS = 10000
    };
    for (size_t round = 0; round < ROUNDS; round++) {
        const byte_array *original = &originals[round % 20 == 0];
        byte_array file = {0};
        bytes_append(&file, original->items, original->count);
        size_t body = file.count - sizeof(struct file_header);
        for (uint64_t edits = 1 + next_random(&seed) % 3; edits; edits--) {
            uint8_t *byte = file.items + sizeof(struct file_header) + next_random(&seed) % body;
            *byte = (uint8_t)(round % 2 ? next_random(&seed) : *byte + next_random(&seed) % 3 - 1);
        }
        reseal(&file);
        struct profile profile;
        struct error error;
        if (load(&profile, file.items, file.count, &error)) {
            accepted++;
            report_text(sink, &profile, &(struct report_options){0});
            report_json(sink, &profile, &(struct report_options){0});
            report_csv(sink, &profile, &(struct report_options){0});
            profile_free(&profile);
        } else {
            assert_non_null(strstr(error.message, "a section makes no sense"));
        }
        array_free(&file);
    }
    assert_in_range(accepted, ROUNDS / 20, ROUNDS - ROUNDS / 20);
    fclose(sink);
    array_free(&originals[0]);
    array_free(&originals[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_profile_survives_the_round_trip),
        cmocka_unit_test(every_cut_and_every_changed_byte_is_refused),
        cmocka_unit_test(unknown_sections_are_skipped_and_bombs_refused),
        cmocka_unit_test(fuzzed_profiles_are_refused_or_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
