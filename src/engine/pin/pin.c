/* Sends each system call and instruction to the source that pins it. */
#include "engine/pin/sources.h"

/* Room for the largest signal frame of any processor, whichever one is shown. */
#define SHOWN_SIGNAL_STACK_SIZE 12288U
#define CYCLES_PER_NANOSECOND 3
#define FLAG_CARRY 1U
#define ARITHMETIC_FLAGS 0x8d5U

uint32_t pinned;

void pin_begin(struct thread *thread, const struct lineage *lineage)
{
    pinned = ledger->pins.pinned;
    thread->lineage = *lineage;
    thread->lineage.task = lineage->process;
}

/* Without the vDSO, the C library makes system calls for clocks and random numbers. */
static bool is_hidden(uint64_t type)
{
    if (type == AT_SYSINFO_EHDR)
        return pinned & (PIN_RANDOM | PIN_LAYOUT | PIN_CLOCK);
    /* Newer kernels have more entries, and the loader spends instructions on each. */
    return (pinned & PIN_PROCESSOR) && type > AT_HWCAP2 && type < AT_EXECFN;
}

static void show_processor(Elf64_auxv_t *entry)
{
    if (entry->a_type == AT_HWCAP)
        entry->a_un.a_val = shown_leaf(&ledger->pins.processor, 1, 0).edx;
    else if (entry->a_type == AT_HWCAP2)
        entry->a_un.a_val = 0;
    else if (entry->a_type == AT_MINSIGSTKSZ)
        entry->a_un.a_val = SHOWN_SIGNAL_STACK_SIZE;
}

size_t pin_auxiliary(Elf64_auxv_t *auxv)
{
    Elf64_auxv_t *kept = auxv;

    for (Elf64_auxv_t *entry = auxv; entry->a_type != AT_NULL; entry++) {
        if (entry->a_type == AT_RANDOM && (pinned & PIN_RANDOM))
            random_fill(this_thread(), entry->a_un.a_val, 16);
        if (pinned & PIN_PROCESSOR)
            show_processor(entry);
        if (!is_hidden(entry->a_type))
            *kept++ = *entry;
    }
    *kept++ = (Elf64_auxv_t){.a_type = AT_NULL};
    return (size_t)(kept - auxv) * sizeof *auxv;
}

static long close_descriptors(struct call *call, uint64_t first, uint64_t last)
{
    long result = perform_call(call);

    random_forget_descriptors((uint32_t)first, (uint32_t)last);
    timer_forget(SYS_timerfd_settime, first);
    return result;
}

static long noting(enum unpinned what, struct call *call)
{
    note_unpinned(what);
    return perform_call(call);
}

static long make_clock_call(struct call *call)
{
    bool pins = pinned & PIN_CLOCK;

    switch (call->number) {
    case SYS_clock_gettime:
    case SYS_gettimeofday:
    case SYS_time:
        return pins ? clock_read(call) : noting(UNPINNED_CLOCK, call);
    case SYS_times:
    case SYS_getrusage:
    case SYS_sysinfo:
    case SYS_clock_getres:
        return pins ? clock_usage(call) : perform_call(call);
    case SYS_alarm:
    case SYS_setitimer:
    case SYS_timer_settime:
    case SYS_timerfd_settime:
        return pins ? timer_set(call) : noting(UNPINNED_CLOCK, call);
    case SYS_timer_delete:
        timer_forget(SYS_timer_settime, call->arguments[0]);
        return perform_call(call);
    default:
        return pins ? wait_in_virtual_time(call) : perform_call(call);
    }
}

static long make_call(struct call *call)
{
    switch (call->number) {
    case SYS_getrandom:
        return random_get(call);
    case SYS_read:
    case SYS_pread64:
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
        return random_read(call);
    case SYS_sendfile:
    case SYS_splice:
        return random_transfer(call);
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
        return noting(UNPINNED_STREAMS, call);
    case SYS_close:
        return close_descriptors(call, call->arguments[0], call->arguments[0]);
    case SYS_close_range:
        return close_descriptors(call, call->arguments[0], call->arguments[1]);
    case SYS_dup2:
    case SYS_dup3:
        return close_descriptors(call, call->arguments[1], call->arguments[1]);
    case SYS_fork:
    case SYS_vfork:
    case SYS_clone:
    case SYS_clone3:
        return task_clone(call);
    case SYS_wait4:
    case SYS_waitid:
        return task_wait(call);
    case SYS_getpid:
    case SYS_getppid:
    case SYS_gettid:
        return pinned & PIN_PID ? perform_call(call) : noting(UNPINNED_PID, call);
    default:
        return make_clock_call(call);
    }
}

long pin_syscall(struct call *call)
{
    const struct thread *thread = call->thread;

    if (ledger->pins.tasks[thread->lineage.task].id != thread->tid)
        task_register(thread->lineage.task, thread->tid);
    return pinned & PIN_PID ? pid_translate(call, make_call) : make_call(call);
}

bool pin_emulates(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_XGETBV:
        return pinned & PIN_PROCESSOR;
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
        return pinned & PIN_CLOCK;
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
        return pinned & PIN_RANDOM;
    default:
        return false;
    }
}

static void set_edx_eax(struct thread *thread, uint64_t value)
{
    thread->registers[RAX] = (uint32_t)value;
    thread->registers[RDX] = value >> 32;
}

static void emulate_cpuid(uint64_t *registers)
{
    struct cpuid_leaf leaf =
        shown_leaf(&ledger->pins.processor, (uint32_t)registers[RAX], (uint32_t)registers[RCX]);

    registers[RAX] = leaf.eax;
    registers[RBX] = leaf.ebx;
    registers[RCX] = leaf.ecx;
    registers[RDX] = leaf.edx;
}

static void emulate_rdtsc(struct thread *thread)
{
    timers_catch_up(thread);
    set_edx_eax(thread, (uint64_t)(clock_origin(CLOCK_MONOTONIC) + clock_tick(thread)) *
                            CYCLES_PER_NANOSECOND);
}

/* Prefixes, then 0f c7 and a byte that names the register. */
static void emulate_rdrand(struct thread *thread, const uint8_t *code, unsigned length)
{
    unsigned rex = length > 3 && (code[length - 4] & 0xf0) == 0x40 ? code[length - 4] : 0;
    uint64_t *target = &thread->registers[(code[length - 1] & 7U) | (rex & 1U) << 3];
    uint64_t value = random_draw(thread);
    bool is_short = false;

    for (unsigned i = 0; i + 3 < length; i++)
        is_short |= code[i] == 0x66;
    if (rex & 8)
        *target = value;
    else
        *target = is_short ? align_down(*target, 0x10000) | (uint16_t)value : (uint32_t)value;
    thread->flags = (thread->flags & ~(uint64_t)ARITHMETIC_FLAGS) | FLAG_CARRY;
}

void pin_emulate(struct thread *thread, const uint8_t *code, unsigned length)
{
    switch (code[length - 2] << 8 | code[length - 1]) {
    case 0x0fa2:
        emulate_cpuid(thread->registers);
        break;
    case 0x01d0: /* xgetbv */
        set_edx_eax(thread, ledger->pins.processor.xcr0);
        break;
    case 0x01f9: /* rdtscp, which also gives the processor's number */
        thread->registers[RCX] = 0;
        emulate_rdtsc(thread);
        break;
    case 0x0f31:
        emulate_rdtsc(thread);
        break;
    default:
        emulate_rdrand(thread, code, length);
    }
}
