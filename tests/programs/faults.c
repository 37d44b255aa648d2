/* Handlers that look at, and change, the state at a faulting instruction. */
#include <execinfo.h>
#include <setjmp.h>

#include "cases.h"

#define PASSES 3000
#define CARRY_FLAG 1

/* Each sets %rax, %rcx, %rdx and the carry flag, faults at NAME_at, and returns %rax. */
#define FAULTING(name, instruction)                                                                \
    long name(void *address);                                                                      \
    extern char name##_at[], name##_after[];                                                       \
    __asm__(".pushsection .text\n.type " #name ", @function\n" #name ": .cfi_startproc\n"          \
            "mov $1, %eax; mov $2, %ecx; mov $3, %edx; stc\n" #name "_at: " instruction "\n" #name \
            "_after: add %rcx, %rax; ret\n.cfi_endproc\n.size " #name ", . - " #name               \
            "\n.popsection")

__attribute__((used, aligned(PAGE))) static char guarded[PAGE];

FAULTING(undefined, "ud2");
FAULTING(load, "mov (%rdi), %rax");
FAULTING(relative_store, "mov %rax, guarded(%rip)");
FAULTING(divide, "div %rdi");
FAULTING(indirect_call, "call *(%rdi)");
FAULTING(indirect_jump, "jmp *guarded(%rip)");

static char *expected_at, *resume_at;

static void check_and_skip(int number, siginfo_t *info, void *context)
{
    greg_t *registers = registers_in(context);

    CHECK(registers[REG_RIP] == (greg_t)expected_at);
    CHECK(info->si_addr == (number == SIGSEGV ? guarded : expected_at));
    CHECK(registers[REG_RAX] == 1 && registers[REG_RCX] == 2 && registers[REG_RDX] == 3);
    CHECK(registers[REG_EFL] & CARRY_FLAG);
    registers[REG_RAX] = 40;
    registers[REG_RIP] = (greg_t)resume_at;
}

static void fault_often(int number, long (*function)(void *), void *argument, char *at, char *after)
{
    expected_at = at;
    resume_at = after;
    handle(number, check_and_skip, 0);
    for (int i = 0; i < PASSES; i++)
        CHECK(function(argument) == 42);
}

#define FAULT_OFTEN(number, name, argument)                                                        \
    fault_often(number, name, argument, name##_at, name##_after)

static void skipped(void)
{
    CHECK(mprotect(guarded, PAGE, PROT_NONE) == 0);
    FAULT_OFTEN(SIGILL, undefined, NULL);
    FAULT_OFTEN(SIGSEGV, load, guarded);
    FAULT_OFTEN(SIGSEGV, relative_store, NULL);
    FAULT_OFTEN(SIGFPE, divide, NULL);
    FAULT_OFTEN(SIGSEGV, indirect_call, guarded);
    FAULT_OFTEN(SIGSEGV, indirect_jump, NULL);
}

static int mended_protection;

COUNTED static void mend(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    CHECK(info->si_code == SEGV_ACCERR);
    CHECK(mprotect((void *)((uintptr_t)info->si_addr & -(uintptr_t)PAGE), PAGE,
                   mended_protection) == 0);
}

/* As a garbage collector's write barrier does: the instruction runs again. */
static void retried(void)
{
    mended_protection = PROT_READ | PROT_WRITE;
    handle(SIGSEGV, mend, 0);
    for (int i = 0; i < PASSES; i++) {
        CHECK(mprotect(guarded, PAGE, i % 2 ? mended_protection : PROT_NONE) == 0);
        CHECK(relative_store(NULL) == 3);
    }
}

/* The function's second instruction straddles into a page that is not executable. */
static void not_executable(void)
{
    static const uint8_t code[] = {0x90, 0xb8, 42, 0, 0, 0, 0xc3}; /* nop; mov $42, %eax; ret */
    char *pages = map_pages(2, PROT_READ | PROT_WRITE), *start = pages + PAGE - 3;

    memcpy(start, code, sizeof code);
    mended_protection = PROT_READ | PROT_EXEC;
    handle(SIGSEGV, mend, 0);
    printf("%d\n", ((int (*)(void))start)());
}

static sigjmp_buf escape;

static void jump_out(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    siglongjmp(escape, number);
}

COUNTED static long recurse(long depth)
{
    return depth < 0 ? 0 : leaf(recurse(depth + 1));
}

static void *overflow(void *unused)
{
    stack_t stack = {map_pages(16, PROT_READ | PROT_WRITE), 0, 16 * (size_t)PAGE};

    CHECK(sigaltstack(&stack, NULL) == 0);
    if (sigsetjmp(escape, 1) == 0)
        recurse(0);
    printf("overflowed, then %ld\n", call_leaf(10));
    return unused;
}

static void stack_overflow(void)
{
    handle(SIGSEGV, jump_out, SA_ONSTACK);
    overflow(NULL);
    join(start_thread(overflow, NULL));
}

/* With no stack to run on, the handler is not run and the program dies. */
static void fatal_stack_overflow(void)
{
    handle(SIGSEGV, jump_out, 0);
    call_leaf(10);
    recurse(0);
}

static void fault_while_blocked(void)
{
    sigset_t all;

    handle(SIGILL, jump_out, 0);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    undefined(NULL);
}

static void unwind(int number, siginfo_t *info, void *context)
{
    void *frames[32];
    int count = backtrace(frames, LENGTH(frames));

    printf("%d frames, the third at the fault: %d\n", count, frames[2] == undefined_at);
    jump_out(number, info, context);
}

static void backtrace_in_handler(void)
{
    handle(SIGILL, unwind, 0);
    if (sigsetjmp(escape, 1) == 0)
        undefined(NULL);
}

MAIN(CASE(skipped), CASE(retried), CASE(not_executable), CASE(stack_overflow),
     CASE(fatal_stack_overflow), CASE(fault_while_blocked), CASE(backtrace_in_handler))
