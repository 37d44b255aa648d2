/* Each function moves a known number of bytes, in its own way, through memory that is new. */
#include <immintrin.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define BYTES (UINT64_C(8) << 20)
#define WORDS (BYTES / 8)
#define LINES (BYTES / 64)
#define CASE __attribute__((noinline))

static uint64_t *fresh(void)
{
    void *memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        abort();
    return memory;
}

CASE uint64_t sum(const volatile uint64_t *words)
{
    uint64_t total = 0;

    for (uint64_t i = 0; i < WORDS; i++)
        total += words[i];
    return total;
}

CASE void fill(volatile uint64_t *words)
{
    for (uint64_t i = 0; i < WORDS; i++)
        words[i] = i;
}

CASE void triad(volatile uint64_t *a, const volatile uint64_t *b, const volatile uint64_t *c)
{
    for (uint64_t i = 0; i < WORDS; i++)
        a[i] = b[i] + 3 * c[i];
}

/* An odd step visits every line once. */
CASE void scattered(const volatile uint64_t *words)
{
    for (uint64_t i = 0; i < LINES; i++)
        (void)words[i * 40503 % LINES * 8];
}

CASE void cached(volatile uint64_t *words)
{
    for (uint64_t i = 0; i < 4 * WORDS; i++)
        words[i % 8192] += i;
}

CASE void non_temporal(uint64_t *words)
{
    for (uint64_t i = 0; i < WORDS; i += 2)
        _mm_stream_si128((__m128i *)&words[i], _mm_setzero_si128());
}

CASE void prefetched(const uint64_t *words)
{
    for (uint64_t i = 0; i < WORDS; i += 8)
        __asm__ volatile("prefetcht0 %0" : : "m"(words[i]));
}

CASE void string_copy(uint64_t *to, const uint64_t *from)
{
    uint64_t count = BYTES;

    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
}

CASE void string_fill_downwards(uint64_t *words)
{
    uint64_t count = WORDS, *last = words + WORDS - 1;

    __asm__ volatile("std; rep stosq; cld" : "+D"(last), "+c"(count) : "a"(1) : "memory");
}

/* The probes use these registers themselves, and the loop's carry must get through them. */
CASE uint64_t awkward_registers(const uint64_t *words)
{
    register const uint64_t *r11 __asm__("r11") = words;
    register uint64_t r10 __asm__("r10") = 0;
    uint64_t count = WORDS;

    __asm__ volatile("1: stc; adc -8(%%r11, %%rcx, 8), %%r10; dec %%rcx; jnz 1b"
                     : "+r"(r10), "+c"(count)
                     : "r"(r11)
                     : "memory", "cc");
    return r10;
}

CASE __attribute__((target("avx2"))) int gathered(const uint64_t *words)
{
    __m256i indexes = _mm256_setr_epi32(0, 8, 16, 24, -8, -16, -24, -32);
    __m256i total = _mm256_setzero_si256();

    for (uint64_t i = 32; i < WORDS; i += 64)
        total |= _mm256_i32gather_epi32((const int *)&words[i], indexes, 8);
    return _mm256_movemask_epi8(total);
}

CASE void *in_threads(void *words)
{
    for (uint64_t i = 0; i < WORDS; i += 8)
        (void)((volatile uint64_t *)words)[i];
    return NULL;
}

CASE void in_child(const volatile uint64_t *words)
{
    for (uint64_t i = 0; i < WORDS; i += 8)
        (void)words[i];
}

int main(void)
{
    pthread_t threads[2];

    sum(fresh());
    fill(fresh());
    triad(fresh(), fresh(), fresh());
    scattered(fresh());
    cached(fresh());
    non_temporal(fresh());
    prefetched(fresh());
    string_copy(fresh(), fresh());
    string_fill_downwards(fresh());
    if (awkward_registers(fresh()) != WORDS)
        return 1;
    if (__builtin_cpu_supports("avx2"))
        gathered(fresh());
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, in_threads, fresh());
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    if (fork() == 0) {
        in_child(fresh());
        _exit(0);
    }
    wait(NULL);
    return 0;
}
