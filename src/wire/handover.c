#include "wire/handover.h"

#include <fcntl.h>
#include <string.h>

#include "base/raw_syscall.h"

#define PAGE 4096U
#define PREFIX_LENGTH (sizeof HANDOVER_PREFIX - 1)
#define FIELDS_LENGTH (2 * sizeof(struct handover))
#define VARIABLE_SIZE (PREFIX_LENGTH + FIELDS_LENGTH + HANDOVER_PATH_SIZE + PAGE + 64)

static size_t pointer_count(size_t argc, size_t envc)
{
    return argc + envc + 2UL * EXECUTABLE_MAX_SCRIPTS + 4;
}

size_t handover_memory(size_t argc, size_t envc)
{
    return pointer_count(argc, envc) * sizeof(char *) + VARIABLE_SIZE;
}

static size_t digits(int number)
{
    size_t count = 1;

    for (; number >= 10; number /= 10)
        count++;
    return count;
}

/* The kernel puts "/dev/fd/N" above this variable, where it would put the path. Padding makes the
 * difference whole pages, so every string has its native alignment, which string routines feel. */
static void write_variable(char *text, const struct handover *handover, const char *path,
                           int engine_fd)
{
    unsigned char bytes[sizeof *handover];
    size_t extra = PREFIX_LENGTH + FIELDS_LENGTH + 1 + sizeof "/dev/fd/" + digits(engine_fd);
    size_t padding = PAGE - extra;

    memcpy(bytes, handover, sizeof bytes);
    memcpy(text, HANDOVER_PREFIX, PREFIX_LENGTH);
    text += PREFIX_LENGTH;
    for (size_t i = 0; i < sizeof *handover; i++) {
        *text++ = (char)('a' + (bytes[i] >> 4));
        *text++ = (char)('a' + (bytes[i] & 15));
    }
    memset(text, '.', padding);
    text[padding] = ':';
    memcpy(text + padding + 1, path, strlen(path) + 1);
}

const char *handover_parse(const char *variable, struct handover *handover)
{
    unsigned char *bytes = (unsigned char *)handover;

    if (strlen(variable) < PREFIX_LENGTH + FIELDS_LENGTH ||
        memcmp(variable, HANDOVER_PREFIX, PREFIX_LENGTH) != 0)
        return NULL;
    variable += PREFIX_LENGTH;
    for (size_t i = 0; i < sizeof *handover; i++, variable += 2)
        bytes[i] = (unsigned char)((variable[0] - 'a') * 16 + (variable[1] - 'a'));
    while (*variable == '.')
        variable++;
    return *variable == ':' ? variable + 1 : NULL;
}

static const char **write_arguments(const char **next, const struct handover_command *command)
{
    const struct executable *executable = command->executable;

    for (int i = 0; i < executable->word_count; i++)
        *next++ = executable->words[i];
    if (executable->word_count)
        *next++ = command->path;
    for (size_t i = executable->word_count ? 1 : 0; i < command->argc; i++)
        *next++ = command->argv[i];
    *next++ = NULL;
    return next;
}

void handover_prepare(const struct handover_command *command, const int fds[ENGINE_FD_COUNT],
                      uint32_t previous_record, void *memory, uint64_t arguments[6])
{
    const struct handover handover = {fds[LEDGER_FD],
                                      fds[ZYDIS_FD],
                                      command->executable->program_fd,
                                      command->executable->loader_fd,
                                      previous_record,
                                      0,
                                      command->lineage,
                                      command->pmu};
    const int inherited[] = {handover.ledger_fd, handover.zydis_fd, handover.program_fd,
                             handover.loader_fd};
    const char **argv = memory;
    const char **envp = write_arguments(argv, command);
    char *variable = (char *)(argv + pointer_count(command->argc, command->envc));

    write_variable(variable, &handover, command->path, fds[ENGINE_FD]);
    for (size_t i = 0; i < command->envc; i++)
        envp[i] = command->envp[i];
    envp[command->envc] = variable;
    envp[command->envc + 1] = NULL;
    for (size_t i = 0; i < sizeof inherited / sizeof *inherited; i++)
        sys(fcntl, inherited[i], F_SETFD, 0);
    arguments[0] = (uint64_t)fds[ENGINE_FD];
    arguments[1] = (uint64_t) "";
    arguments[2] = (uint64_t)argv;
    arguments[3] = (uint64_t)envp;
    arguments[4] = AT_EMPTY_PATH;
}
