/* The engine's start: it loads the program as the kernel would have, and gives it the stack. */
#include <linux/prctl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>

#include "engine/core/elf_image.h"
#include "engine/core/mappings.h"
#include "engine/core/processor.h"
#include "engine/core/recorder.h"
#include "engine/core/switch.h"
#include "engine/kernel/proc_self.h"
#include "engine/kernel/signals.h"
#include "engine/kernel/syscalls.h"
#include "engine/pin/pin.h"
#include "engine/pmu/process.h"
#include "engine/translate/lookup.h"
#include "engine/translate/world.h"
#include "engine/translate/zydis.h"
#include "wire/handover.h"

#define INITIAL_FLAGS 0x202U
#define LARGEST_STACK MIB(128)
#define LIBRARY_ROOM MIB(1024)
#define VDSO_ROOM (16 * PAGE_BYTES)
#define MOVABLE_BREAK UINT64_C(0x555555560000)

/* What the kernel left on the stack. */
struct launch {
    uint64_t *stack;
    char **argv, **envp;
    size_t envc; /* without the handover */
    Elf64_auxv_t *auxv;
    size_t auxv_size;
};

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
extern const Elf64_Dyn _DYNAMIC[] __attribute__((visibility("hidden")));
extern uint8_t _end[] __attribute__((visibility("hidden")));
extern uint8_t __ehdr_start[] __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

static void relocate_engine(void)
{
    const Elf64_Rela *entry =
        (const Elf64_Rela *)(__ehdr_start + elf_dynamic_value(_DYNAMIC, DT_RELA));

    for (uint64_t n = elf_dynamic_value(_DYNAMIC, DT_RELASZ) / sizeof *entry; n; n--, entry++)
        *(uint8_t **)(__ehdr_start + entry->r_offset) = __ehdr_start + entry->r_addend;
}

static struct launch read_launch(uint64_t *stack)
{
    struct launch launch = {.stack = stack, .argv = (char **)(stack + 1)};
    size_t count = 0;

    launch.envp = launch.argv + stack[0] + 1;
    while (launch.envp[count])
        count++;
    launch.envc = count ? count - 1 : 0;
    launch.auxv = (Elf64_auxv_t *)(launch.envp + count + 1);
    for (count = 0; launch.auxv[count].a_type != AT_NULL;)
        count++;
    launch.auxv_size = (count + 1) * sizeof *launch.auxv;
    return launch;
}

static uint64_t *auxiliary(const struct launch *launch, uint64_t type)
{
    static uint64_t absent;

    for (Elf64_auxv_t *entry = launch->auxv; entry->a_type != AT_NULL; entry++)
        if (entry->a_type == type)
            return &entry->a_un.a_val;
    absent = 0;
    return &absent;
}

static void note_vdso(uint64_t start)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)start;
    const Elf64_Phdr *segment = (const Elf64_Phdr *)(start + header->e_phoff);

    mappings_add((struct mapping){.start = start,
                                  .end = align_up(start + segment->p_memsz, PAGE_BYTES),
                                  .source = source_of_vdso(start),
                                  .protection = PROT_READ | PROT_EXEC});
}

static void note_stack(uint64_t top, bool executable)
{
    struct rlimit limit = {0};
    uint64_t bottom;

    sys(getrlimit, RLIMIT_STACK, &limit);
    bottom = top - align_down(smaller(limit.rlim_cur, LARGEST_STACK), PAGE_BYTES);
    stack_lies_at(bottom, top);
    if (!executable)
        return;
    sys(mprotect, top - PAGE_BYTES, PAGE_BYTES,
        PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN);
    mappings_add(
        (struct mapping){bottom, top, NULL, PROT_READ | PROT_WRITE | PROT_EXEC, false, true});
}

/* The kernel's own break is next to the engine, so the program gets one that the engine keeps. */
static uint64_t choose_break(const struct elf_image *program, uint64_t tables_end)
{
    uint64_t start = program->bias ? MOVABLE_BREAK : larger(program->end, tables_end);
    uint16_t pages = 0;

    if (!(pinned & PIN_LAYOUT) && !(sys(personality, 0xffffffffU) & ADDR_NO_RANDOMIZE))
        sys(getrandom, &pages, sizeof pages, 1);
    return align_up(start, PAGE_BYTES) + pages / 8U * PAGE_BYTES;
}

/* Takes the handover off the stack, and leaves the program's path where the kernel would have.
 * Returns the top of the stack. */
static uint64_t hide_handover(struct launch *launch, const char *path)
{
    uint64_t *execfn = auxiliary(launch, AT_EXECFN);
    char *variable = launch->envp[launch->envc];
    char *engine_path = variable + strlen(variable) + 1;
    char *end = engine_path + strlen(engine_path) + 1;
    size_t size = strlen(path) + 1;
    const char *name = memmove(end - size, path, size);

    memset(variable, 0, (size_t)(name - variable));
    *execfn = (uint64_t)name;
    for (const char *next = name; *next; next++)
        if (*next == '/')
            name = next + 1;
    sys(prctl, PR_SET_NAME, name);
    launch->envp[launch->envc] = NULL;
    launch->auxv = memmove(launch->envp + launch->envc + 1, launch->auxv, launch->auxv_size);
    return align_up((uint64_t)end, PAGE_BYTES);
}

/* For /proc/self/auxv, environ and stat. Not every kernel has this, and little depends on it. */
static void describe_to_kernel(const struct launch *launch, const struct elf_image *program,
                               uint64_t environment_end, uint64_t program_break)
{
    uint64_t environment = launch->envc ? (uint64_t)launch->envp[0] : environment_end;
    struct prctl_mm_map map = {
        .start_code = program->start,
        .end_code = program->end,
        .start_data = program->end,
        .end_data = program->end,
        .start_brk = program_break,
        .brk = program_break,
        .start_stack = (uint64_t)launch->stack,
        .arg_start = launch->argv[0] ? (uint64_t)launch->argv[0] : environment,
        .arg_end = environment,
        .env_start = environment,
        .env_end = environment_end,
        .auxv = (__u64 *)launch->auxv,
        .auxv_size = (uint32_t)launch->auxv_size,
        .exe_fd = UINT32_MAX,
    };

    sys(prctl, PR_SET_MM, PR_SET_MM_MAP, &map, sizeof map);
}

/* Returns the top of the stack, which may be a new one. */
static uint64_t pin_launch(struct launch *launch, uint64_t top, uint64_t *environment_end)
{
    size_t envc = launch->envc;

    launch->auxv_size = pin_auxiliary(launch->auxv);
    if (pinned & PIN_LAYOUT) {
        *launch = read_launch(stack_move(launch->stack, &top, environment_end));
        launch->envc = envc;
    }
    return top;
}

/* Newer kernels map the vDSO just after the loader, and so below it. Older ones put it above the
 * stack, where it is no concern. */
static uint64_t place_of_loader(const struct launch *launch)
{
    uint64_t vdso_end = *auxiliary(launch, AT_SYSINFO_EHDR) + VDSO_ROOM;
    bool is_near = vdso_end < (uint64_t)_end + 2 * HUGE_PAGE_BYTES;

    return align_up(larger((uint64_t)_end, is_near ? vdso_end : 0), HUGE_PAGE_BYTES);
}

/* Returns the address of its first instruction. */
static uint64_t load_program(struct launch *launch, const struct handover *handover,
                             const char *path)
{
    uint64_t environment_end = (uint64_t)launch->envp[launch->envc];
    /* Loaders sort objects by address, so the kernel's order gives the native count. Both places
     * are close to the code cache, so that RIP-relative operands still reach. */
    uint64_t loader_place = pinned & PIN_LAYOUT ? layout_loader_address() : place_of_loader(launch);
    uint64_t below_libraries = (uint64_t)cache.start - LIBRARY_ROOM;
    struct elf_image loader = {0};
    struct elf_image program;
    uint64_t program_break;
    uint64_t stack_top;

    descriptor_path(handover->program_fd, program_path, sizeof program_path);
    program = elf_image_map(handover->program_fd,
                            handover->loader_fd >= 0 ? below_libraries : loader_place, true);
    if (handover->loader_fd >= 0)
        loader = elf_image_map(handover->loader_fd, loader_place, true);
    if (pinned & PIN_LAYOUT)
        layout_note_image(&program);
    if (*auxiliary(launch, AT_SYSINFO_EHDR))
        note_vdso(*auxiliary(launch, AT_SYSINFO_EHDR));
    program_break = choose_break(&program, lookup_create());
    break_start_at(program_break);
    stack_top = hide_handover(launch, path);
    if (pinned)
        stack_top = pin_launch(launch, stack_top, &environment_end);
    note_stack(stack_top, program.executable_stack);
    *auxiliary(launch, AT_PHDR) = program.headers;
    *auxiliary(launch, AT_PHNUM) = program.header_count;
    *auxiliary(launch, AT_BASE) = loader.bias;
    *auxiliary(launch, AT_ENTRY) = program.entry;
    describe_to_kernel(launch, &program, environment_end, program_break);
    return handover->loader_fd >= 0 ? loader.entry : program.entry;
}

void engine_main(uint64_t *stack)
{
    static struct process process;
    struct launch launch = read_launch(stack);
    struct handover handover;
    struct thread *thread;
    const char *path;

    relocate_engine();
    path = launch.envp[0] ? handover_parse(launch.envp[launch.envc], &handover) : NULL;
    if (!path)
        give_up("this is part of tare; run tare count -- COMMAND instead");
    recorder_attach(handover.ledger_fd, handover.previous_record);
    processor_probe(*auxiliary(&launch, AT_HWCAP2), options.baseline);
    thread = thread_claim();
    if (!thread)
        give_up("the translator has no address space for its first thread; raise ulimit -v");
    process.pid = (int)sys(getpid);
    process.actions = process.own_actions;
    thread->process = &process;
    thread_attach(thread);
    pin_begin(thread, &handover.lineage);
    zydis_load(handover.zydis_fd);
    cache_create();
    thread->pc = load_program(&launch, &handover, path);
    thread->registers[RSP] = (uint64_t)launch.stack;
    thread->flags = INITIAL_FLAGS;
    pmu_after_exec(thread, &handover.pmu);
    world_begin();
    world_join(thread);
    ledger->starting--;
    signals_inherit(thread);
    run_dispatcher();
}
