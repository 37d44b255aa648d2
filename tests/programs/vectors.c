/* Vector state that is live where a translator has to run code of its own. */
#include "cases.h"

#define EACH_OF_16 ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
#define EACH_OF_32                                                                                 \
    ".irp "                                                                                        \
    "n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
#define EACH_OF_8 ".irp n,0,1,2,3,4,5,6,7\n"

/* A first call, a first indirect call, and kill(%rdx, SIGUSR1): a system call and a signal. */
#define DISTURB                                                                                    \
    "call 1f; lea 2f(%rip), %rax; call *%rax; push %rsi\n"                                         \
    "mov %edx, %edi; mov $10, %esi; mov $62, %eax; syscall; pop %rsi; jmp 3f\n"                    \
    "1: ret\n2: ret\n3:\n"

/* Each loads registers from `in`, is disturbed, and stores them to `out`. */
void keep_sse(const void *in, void *out, pid_t self);
void keep_avx(const void *in, void *out, pid_t self);
void keep_avx512(const void *in, void *out, pid_t self);

/* clang-format off */
__asm__(".pushsection .text\n"
        "keep_sse:\n"
        EACH_OF_16 "movups \\n*16(%rdi), %xmm\\n\n.endr\n"
        "fildq 256(%rdi)\n"
        DISTURB
        EACH_OF_16 "movups %xmm\\n, \\n*16(%rsi)\n.endr\n"
        "fistpq 256(%rsi); ret\n"

        "keep_avx:\n"
        EACH_OF_16 "vmovups \\n*32(%rdi), %ymm\\n\n.endr\n"
        DISTURB
        EACH_OF_16 "vmovups %ymm\\n, \\n*32(%rsi)\n.endr\n"
        "vzeroupper; ret\n"

        "keep_avx512:\n"
        EACH_OF_32 "vmovups \\n*64(%rdi), %zmm\\n\n.endr\n"
        EACH_OF_8 "kmovw 2048+\\n*2(%rdi), %k\\n\n.endr\n"
        DISTURB
        EACH_OF_32 "vmovups %zmm\\n, \\n*64(%rsi)\n.endr\n"
        EACH_OF_8 "kmovw %k\\n, 2048+\\n*2(%rsi)\n.endr\n"
        "vzeroupper; ret\n"
        ".popsection");
/* clang-format on */

#define ROUND_TOWARDS_ZERO 0x6000
#define DEFAULT_MXCSR 0x1f80

static uint8_t in[2064], out[2064];

static void clobber(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    CHECK(__builtin_ia32_stmxcsr() == DEFAULT_MXCSR);
    __asm__ volatile("fninit; pxor %%xmm3, %%xmm3" ::: "xmm3");
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("vzeroall");
    if (__builtin_cpu_supports("avx512f"))
        __asm__ volatile("vpxord %zmm20, %zmm20, %zmm20; kxorw %k3, %k3, %k3");
}

static void check_kept(void (*keep)(const void *, void *, pid_t), size_t size)
{
    handle(SIGUSR1, clobber, 0);
    __builtin_ia32_ldmxcsr(DEFAULT_MXCSR | ROUND_TOWARDS_ZERO);
    for (size_t pass = 0; pass < 3000; pass++) {
        for (size_t i = 0; i < size; i++)
            in[i] = (uint8_t)(i * 7 + i / 256 + pass);
        keep(in, out, getpid());
        CHECK(memcmp(in, out, size) == 0);
    }
    printf("mxcsr %x\n", __builtin_ia32_stmxcsr());
}

static void sse(void)
{
    check_kept(keep_sse, 16 * 16 + 8);
}

static void avx(void)
{
    check_kept(keep_avx, 16 * (size_t)32);
}

static void avx512(void)
{
    check_kept(keep_avx512, 32 * 64 + 8 * 2);
}

static void set_xmm5(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    ((ucontext_t *)context)->uc_mcontext.fpregs->_xmm[5].element[0] = 99;
}

static void changed_by_handler(void)
{
    handle(SIGUSR1, set_xmm5, 0);
    keep_sse(in, out, getpid());
    printf("%d\n", out[5 * (size_t)16]);
}

__attribute__((used, aligned(64))) static uint32_t table[16] = {1, 2,  3,  4,  5,  6,  7,  8,
                                                                9, 10, 11, 12, 13, 14, 15, 16};

static void print_out(size_t size)
{
    for (size_t i = 0; i < size; i++)
        printf("%02x", out[i]);
    puts("");
}

/* These encodings name registers in unusual places, so a scratch register is easily mistaken. */
static void vex_operands(void)
{
    for (int pass = 0; pass < 3000; pass++)
        __asm__ volatile("vmovdqu table(%%rip), %%ymm9; vpaddd table+32(%%rip), %%ymm9, %%ymm1\n"
                         "vpblendvb %%ymm9, table+4(%%rip), %%ymm1, %%ymm2\n"
                         "vpermq $27, table(%%rip), %%ymm3; vpxor %%ymm2, %%ymm3, %%ymm3\n"
                         "mov $5, %%edx; mulx table(%%rip), %%rax, %%rcx\n"
                         "andn table+8(%%rip), %%rax, %%rbx; shlx %%rdx, table(%%rip), %%rsi\n"
                         "vmovdqu %%ymm3, %0; add %%rbx, %%rsi; add %%rsi, %0; vzeroupper"
                         : "+m"(out)
                         :
                         : "rax", "rbx", "rcx", "rdx", "rsi", "xmm1", "xmm2", "xmm3", "xmm9");
    print_out(32);
}

static void evex_operands(void)
{
    for (int pass = 0; pass < 3000; pass++)
        __asm__ volatile("vmovdqa32 table(%%rip), %%zmm17; kmovw table+8(%%rip), %%k1\n"
                         "vpaddd table+4(%%rip)%{1to16%}, %%zmm17, %%zmm30%{%%k1%}%{z%}\n"
                         "vpternlogd $0x96, table(%%rip), %%zmm17, %%zmm30\n"
                         "vmovdqu32 %%zmm30, %0"
                         : "=m"(out));
    print_out(64);
}

MAIN(CASE(sse), CASE(avx), CASE(avx512), CASE(changed_by_handler), CASE(vex_operands),
     CASE(evex_operands))
