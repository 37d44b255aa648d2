/* exec starts a new engine for the new program, or lets it run natively and says so. */
#include <fcntl.h>
#include <sys/mman.h>

#include "engine/core/recorder.h"
#include "engine/core/requests.h"
#include "engine/kernel/exit.h"
#include "engine/kernel/proc_self.h"
#include "engine/kernel/program_memory.h"
#include "engine/kernel/signals.h"
#include "engine/kernel/syscalls.h"
#include "engine/pmu/process.h"
#include "engine/translate/body.h"
#include "engine/translate/world.h"
#include "wire/handover.h"

#define DESCRIPTOR_PREFIX_SIZE 32

struct exec {
    struct call *call;
    char path[HANDOVER_PATH_SIZE + DESCRIPTOR_PREFIX_SIZE]; /* as the new program will know it */
    char given[HANDOVER_PATH_SIZE];
    int directory;
    const char *file; /* relative to the directory */
    struct executable executable;
    struct handover_command command;
    int fds[ENGINE_FD_COUNT];
    const char *obstacle; /* why it cannot be counted, or NULL */
};

static void close_engine_fds(const struct exec *exec)
{
    for (unsigned i = 0; i < ENGINE_FD_COUNT; i++)
        sys(close, exec->fds[i]);
}

static bool count_pointers(uint64_t list, size_t *count)
{
    uint64_t pointer = list;

    for (*count = 0; list; ++*count) {
        if (!read_program(&pointer, list + *count * sizeof pointer, sizeof pointer))
            return false;
        if (!pointer)
            break;
    }
    return true;
}

static long read_command(struct exec *exec)
{
    bool at = exec->call->number == SYS_execveat;
    const uint64_t *arguments = exec->call->arguments + at;
    int directory = at ? (int)exec->call->arguments[0] : AT_FDCWD;
    char *given = exec->given;

    if (!read_program_text(given, arguments[0], sizeof exec->given) ||
        !count_pointers(arguments[1], &exec->command.argc) ||
        !count_pointers(arguments[2], &exec->command.envc))
        return pass_on(exec->call);
    if (!given[0] && !(at && (arguments[3] & AT_EMPTY_PATH)))
        return -ENOENT;
    if (given[0] == '/' || directory == AT_FDCWD)
        format_text(exec->path, sizeof exec->path, "%s", given);
    else
        format_text(exec->path, sizeof exec->path, "/dev/fd/%d%s%s", directory, given[0] ? "/" : "",
                    given);
    exec->command.executable = &exec->executable;
    exec->command.pmu = pmu_before_exec(exec->call->thread);
    exec->command.path = exec->path;
    exec->command.lineage = exec->call->thread->lineage;
    exec->command.argv = (char **)arguments[1];
    exec->command.envp = (char **)arguments[2];
    exec->file = given[0] ? given : exec->path;
    exec->directory = directory;
    if (is_own_executable(directory, given)) {
        exec->file = program_path;
        exec->call->arguments[at] = (uint64_t)program_path;
    }
    executable_inspect(&exec->executable, exec->directory, exec->file);
    return 0;
}

/* The request takes a descriptor of its own for a moment, which a low limit may not leave. */
static bool reach_tare(struct exec *exec)
{
    if (request_engine(exec->fds))
        return true;
    executable_close(&exec->executable);
    if (!request_engine(exec->fds))
        return false;
    executable_inspect(&exec->executable, exec->directory, exec->file);
    if (exec->executable.verdict != EXECUTABLE_COUNTABLE)
        close_engine_fds(exec);
    return exec->executable.verdict == EXECUTABLE_COUNTABLE;
}

static bool starts_an_engine(const struct handover_command *command)
{
    char name[sizeof HANDOVER_PREFIX - 1];

    return command->envc &&
           read_program(name, (uint64_t)command->envp[command->envc - 1], sizeof name) &&
           memcmp(name, HANDOVER_PREFIX, sizeof name) == 0;
}

static const char *find_obstacle(struct exec *exec)
{
    static const char *const reasons[] = {
        [EXECUTABLE_UNREADABLE] = "it cannot be read",
        [EXECUTABLE_UNKNOWN_FORMAT] = "it is neither an ELF program nor a script",
        [EXECUTABLE_32_BIT] = "it is a 32-bit program",
        [EXECUTABLE_OTHER_ARCHITECTURE] = "it is for another architecture",
        [EXECUTABLE_PRIVILEGED] = "it is set-uid or has other privileges",
        [EXECUTABLE_CUT_OFF] = "it is cut off",
    };

    if (exec->executable.verdict != EXECUTABLE_COUNTABLE)
        return reasons[exec->executable.verdict];
    if (exec->call->thread->process->traced)
        return "its parent traces it";
    if (starts_an_engine(&exec->command))
        return "another tare counts it";
    return reach_tare(exec) ? NULL
                            : "it could not reach tare, from another network namespace or "
                              "with no free descriptor";
}

static long start_engine(struct exec *exec, uint32_t finished_record)
{
    struct thread *thread = exec->call->thread;
    uint64_t size = handover_memory(exec->command.argc, exec->command.envc);
    long result = sys(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (sys_failed(result))
        return result;
    /* After a vfork, this memory stays with the parent, which finds it here. */
    thread->exec_memory = (void *)result;
    thread->exec_memory_size = size;
    handover_prepare(&exec->command, exec->fds, finished_record, thread->exec_memory,
                     exec->call->arguments);
    ledger->starting++;
    result = interruptible_syscall(SYS_execveat, exec->call->arguments);
    ledger->starting--;
    sys(munmap, thread->exec_memory, size);
    thread->exec_memory = NULL;
    return result;
}

/* Alone in its memory, it keeps the lock, so that no thread runs on after its counts are final. */
static long replace_program(struct exec *exec)
{
    struct thread *thread = exec->call->thread;
    char *warning = NULL;
    uint32_t warned_in;
    bool alone;
    long result;

    engine_lock();
    alone = !shares_memory_with_another_process(thread);
    warned_in = record_number;
    if (exec->obstacle)
        warning =
            record_warning("%s ran natively and is not counted: %s", exec->path, exec->obstacle);
    if (alone) {
        world_stop();
        bodies_note_slots();
        record->state = RECORD_EXECUTING;
    } else {
        engine_unlock();
    }
    signals_expose(thread);
    result = exec->obstacle ? interruptible_syscall(exec->call->number, exec->call->arguments)
                            : start_engine(exec, alone ? record_extent : 0);
    signals_conceal(thread);
    if (!alone)
        engine_lock();
    record->state = RECORD_OPEN;
    if (warning && warned_in == record_number)
        warning[0] = '\0';
    engine_unlock();
    return result;
}

long handle_exec(struct call *call)
{
    struct exec exec = {.call = call};
    long result = read_command(&exec);

    if (result)
        return result;
    if (exec.executable.verdict == EXECUTABLE_REFUSED ||
        exec.executable.verdict == EXECUTABLE_NO_INTERPRETER)
        return -exec.executable.error;
    exec.obstacle = find_obstacle(&exec);
    if (exec.obstacle)
        executable_close(&exec.executable);
    result = replace_program(&exec);
    executable_close(&exec.executable);
    if (!exec.obstacle)
        close_engine_fds(&exec);
    return result;
}
