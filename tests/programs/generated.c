/* Code that is written at run time, and rewritten between calls. */
#include <fcntl.h>
#include <stdatomic.h>

#include "cases.h"

#define WRITABLE (PROT_READ | PROT_WRITE)
#define EXECUTABLE (PROT_READ | PROT_EXEC)
#define VERSIONS 8
#define FUNCTION_SIZE 16

/* Writes `version` nops, mov $version, %eax and ret: version + 2 instructions. */
static void emit(uint8_t *code, int version)
{
    memset(code, 0x90, (size_t)version);
    code[version] = 0xb8;
    memcpy(code + version + 1, &version, sizeof version);
    code[version + 5] = 0xc3;
}

static int call(const void *code)
{
    return ((int (*)(void))code)();
}

static void name_in_perf_map(const void *code, size_t size)
{
    char path[64];

    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    CHECK(map != NULL);
    fprintf(map, "%lx %zx made at run time\n", (uintptr_t)code, size);
    fclose(map);
}

static void call_often(const void *code, int version)
{
    for (long i = size_or(3000); i > 0; i--)
        CHECK(call(code) == version);
}

static void writable_and_executable(void)
{
    uint8_t *code = map_pages(1, WRITABLE | PROT_EXEC);

    for (int version = 0; version < VERSIONS; version++) {
        emit(code, version);
        call_often(code, version);
    }
}

static void protection_flips(void)
{
    uint8_t *code = map_pages(1, PROT_NONE);

    for (int version = 0; version < VERSIONS; version++) {
        CHECK(mprotect(code, PAGE, WRITABLE) == 0);
        emit(code, version);
        CHECK(mprotect(code, PAGE, EXECUTABLE) == 0);
        call_often(code, version);
    }
}

static void new_mapping(void)
{
    uint8_t *code = map_pages(1, PROT_NONE);

    for (int version = 0; version < VERSIONS; version++) {
        uint8_t *fresh = map_pages(1, WRITABLE);
        int fd = memfd_create("code", 0);

        emit(fresh, version);
        CHECK(write(fd, fresh, PAGE) == PAGE && mprotect(fresh, PAGE, EXECUTABLE) == 0);
        if (version % 3 == 0)
            CHECK(munmap(code, PAGE) == 0);
        if (version % 3 == 2)
            CHECK(mremap(fresh, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code) == code);
        else
            CHECK(mmap(code, PAGE, EXECUTABLE, MAP_PRIVATE | MAP_FIXED, fd, 0) == code);
        call_often(code, version);
    }
}

static void second_mapping(void)
{
    int fd = memfd_create("code", 0);

    CHECK(ftruncate(fd, PAGE) == 0);
    uint8_t *code = mmap(NULL, PAGE, EXECUTABLE, MAP_SHARED, fd, 0);
    uint8_t *alias = mmap(NULL, PAGE, WRITABLE, MAP_SHARED, fd, 0);
    for (int version = 0; version < VERSIONS; version++) {
        emit(alias, version);
        call_often(code, version);
    }
}

/* The kernel writes the code, which must not fail for our having protected the page. */
static void written_by_read(void)
{
    uint8_t *code = map_pages(1, WRITABLE | PROT_EXEC), bytes[FUNCTION_SIZE] = {0};
    int channel[2];

    CHECK(pipe(channel) == 0);
    for (int version = 0; version < VERSIONS; version++) {
        emit(bytes, version);
        CHECK(write(channel[1], bytes, sizeof bytes) == sizeof bytes);
        CHECK(read(channel[0], code, sizeof bytes) == sizeof bytes);
        call_often(code, version);
    }
}

/* incl 1(%rip) changes the constant in the mov that follows it. */
static void rewrites_itself(void)
{
    static const uint8_t bytes[] = {0xff, 0x05, 1, 0, 0, 0, 0xb8, 0, 0, 0, 0, 0xc3};
    uint8_t *code = memcpy(map_pages(1, WRITABLE | PROT_EXEC), bytes, sizeof bytes);

    for (int pass = 1; pass <= 2000; pass++)
        CHECK(call(code) == pass);
}

/* As hot patching does: lea 1(%rdi) becomes lea 2(%rdi). */
static void patched_program(void)
{
    uint8_t *code = (uint8_t *)leaf, *page = code + 3 - (uintptr_t)(code + 3) % PAGE;

    printf("%ld\n", call_leaf(3000));
    CHECK(mprotect(page, PAGE, WRITABLE | PROT_EXEC) == 0);
    code[3] = 2;
    CHECK(mprotect(page, PAGE, EXECUTABLE) == 0);
    printf("%ld\n", call_leaf(3000));
}

static atomic_int published = -1, tried = -1;

static void *call_each_version(void *code)
{
    for (int version = 0; version < VERSIONS; version++) {
        while (published != version)
            sched_yield();
        call_often(code, version);
        tried = version;
    }
    return NULL;
}

static void rewritten_by_another_thread(void)
{
    uint8_t *code = map_pages(1, WRITABLE | PROT_EXEC);
    pthread_t thread = start_thread(call_each_version, code);

    for (int version = 0; version < VERSIONS; version++) {
        emit(code, version);
        published = version;
        while (tried != version)
            sched_yield();
    }
    join(thread);
}

static void named(void)
{
    uint8_t *code = map_pages(1, WRITABLE | PROT_EXEC);

    emit(code, 3);
    name_in_perf_map(code, FUNCTION_SIZE);
    call_often(code, 3);
}

#define MANY_FUNCTIONS 16384

static void *call_all(void *code)
{
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < MANY_FUNCTIONS; i++)
            CHECK(call((uint8_t *)code + i * FUNCTION_SIZE) == 1);
        call_leaf(5000);
    }
    return NULL;
}

/* More code than a small cache holds, run by two threads at once. */
static void much_code(void)
{
    size_t size = (size_t)MANY_FUNCTIONS * FUNCTION_SIZE;
    uint8_t *code = map_pages(size / PAGE, WRITABLE);

    for (size_t offset = 0; offset < size; offset += FUNCTION_SIZE)
        emit(code + offset, 1);
    CHECK(mprotect(code, size, EXECUTABLE) == 0);
    pthread_t thread = start_thread(call_all, code);
    call_all(code);
    join(thread);
}

MAIN(CASE(writable_and_executable), CASE(protection_flips), CASE(new_mapping), CASE(second_mapping),
     CASE(written_by_read), CASE(rewrites_itself), CASE(patched_program),
     CASE(rewritten_by_another_thread), CASE(named), CASE(much_code))
