#include "base/executable.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/raw_syscall.h"

#ifdef __x86_64__
#define OWN_MACHINE EM_X86_64
#else
#define OWN_MACHINE EM_AARCH64
#endif

static enum executable_verdict refuse(struct executable *executable, long result)
{
    executable->error = (int)-result;
    return executable->culprit ? EXECUTABLE_NO_INTERPRETER : EXECUTABLE_REFUSED;
}

static enum executable_verdict open_file(struct executable *executable, int directory_fd,
                                         const char *path, int *fd, struct stat *status)
{
    long result = sys(newfstatat, directory_fd, path, status, 0);

    if (result < 0)
        return refuse(executable, result);
    if (!S_ISREG(status->st_mode))
        return refuse(executable, -EACCES);
    result = sys(faccessat2, directory_fd, path, X_OK, AT_EACCESS);
    if (result == -ENOSYS || result == -EPERM)
        result = sys(faccessat, directory_fd, path, X_OK);
    if (result < 0)
        return refuse(executable, result);
    result = sys(openat, directory_fd, path, O_RDONLY | O_CLOEXEC);
    if (result < 0) {
        executable->error = (int)-result;
        return EXECUTABLE_UNREADABLE;
    }
    *fd = (int)result;
    return EXECUTABLE_COUNTABLE;
}

static bool is_privileged(int fd, const struct stat *status)
{
    return (status->st_mode & S_ISUID) ||
           (status->st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP) ||
           sys(fgetxattr, fd, "security.capability", NULL, 0) > 0;
}

static enum executable_verdict check_header(const Elf64_Ehdr *header, long length)
{
    if (length < SELFMAG || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return EXECUTABLE_UNKNOWN_FORMAT;
    if (length > EI_CLASS && header->e_ident[EI_CLASS] == ELFCLASS32)
        return EXECUTABLE_32_BIT;
    if (length < (long)sizeof *header)
        return EXECUTABLE_CUT_OFF;
    if (header->e_machine != OWN_MACHINE)
        return EXECUTABLE_OTHER_ARCHITECTURE;
    if ((header->e_type != ET_EXEC && header->e_type != ET_DYN) || header->e_phnum == 0 ||
        header->e_phnum > EXECUTABLE_MAX_SEGMENTS || header->e_phentsize != sizeof(Elf64_Phdr))
        return EXECUTABLE_UNKNOWN_FORMAT;
    return EXECUTABLE_COUNTABLE;
}

/* Fills in `loader`, if it is given and the file names one. */
static enum executable_verdict check_elf(int fd, const struct stat *status, char *loader,
                                         size_t loader_size)
{
    Elf64_Ehdr header = {0};
    Elf64_Phdr segments[EXECUTABLE_MAX_SEGMENTS] = {0};
    enum executable_verdict verdict =
        check_header(&header, sys(pread64, fd, &header, sizeof header, 0));
    long size = (long)(header.e_phnum * sizeof *segments);
    bool loads = false;

    if (verdict != EXECUTABLE_COUNTABLE)
        return verdict;
    if (sys(pread64, fd, segments, size, header.e_phoff) != size)
        return EXECUTABLE_CUT_OFF;
    for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
        if (segment->p_type != PT_LOAD && segment->p_type != PT_INTERP)
            continue;
        if (segment->p_filesz &&
            (segment->p_filesz > (uint64_t)status->st_size ||
             segment->p_offset > (uint64_t)status->st_size - segment->p_filesz))
            return EXECUTABLE_CUT_OFF;
        loads |= segment->p_type == PT_LOAD;
        if (segment->p_type != PT_INTERP || !loader)
            continue;
        if (segment->p_filesz < 2 || segment->p_filesz > loader_size ||
            sys(pread64, fd, loader, segment->p_filesz, segment->p_offset) < 0 ||
            loader[segment->p_filesz - 1] != '\0')
            return EXECUTABLE_UNKNOWN_FORMAT;
    }
    return loads ? EXECUTABLE_COUNTABLE : EXECUTABLE_UNKNOWN_FORMAT;
}

static enum executable_verdict inspect_elf(struct executable *executable, struct stat *status)
{
    enum executable_verdict verdict =
        check_elf(executable->program_fd, status, executable->loader, sizeof executable->loader);

    if (verdict != EXECUTABLE_COUNTABLE)
        return verdict;
    if (is_privileged(executable->program_fd, status))
        return EXECUTABLE_PRIVILEGED;
    if (executable->loader[0] == '\0')
        return EXECUTABLE_COUNTABLE;
    executable->culprit = executable->loader;
    verdict = open_file(executable, AT_FDCWD, executable->loader, &executable->loader_fd, status);
    return verdict == EXECUTABLE_COUNTABLE ? check_elf(executable->loader_fd, status, NULL, 0)
                                           : verdict;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static void prepend_word(struct executable *executable, const char *word)
{
    for (int i = executable->word_count++; i > 0; i--)
        executable->words[i] = executable->words[i - 1];
    executable->words[0] = word;
}

/* As the kernel reads it: the interpreter, then the rest of the line as one argument. */
static bool split_script_line(struct executable *executable, char *line)
{
    char *end = line + 2;
    char *name = line + 2;
    char *argument;

    while (*end && *end != '\n')
        end++;
    while (end > name && is_blank(end[-1]))
        end--;
    *end = '\0';
    while (is_blank(*name))
        name++;
    for (argument = name; *argument && !is_blank(*argument);)
        argument++;
    if (argument == name || argument == line + EXECUTABLE_LINE_SIZE - 1)
        return false;
    while (is_blank(*argument))
        *argument++ = '\0';
    if (*argument)
        prepend_word(executable, argument);
    prepend_word(executable, name);
    return true;
}

static enum executable_verdict follow_scripts(struct executable *executable, int directory_fd,
                                              const char *path)
{
    for (int depth = 0;; depth++) {
        char *line = executable->lines[depth];
        struct stat status = {0};
        enum executable_verdict verdict =
            open_file(executable, directory_fd, path, &executable->program_fd, &status);

        if (verdict != EXECUTABLE_COUNTABLE)
            return verdict;
        memset(line, 0, EXECUTABLE_LINE_SIZE);
        sys(pread64, executable->program_fd, line, EXECUTABLE_LINE_SIZE - 1, 0);
        if (line[0] != '#' || line[1] != '!')
            return inspect_elf(executable, &status);
        executable_close(executable);
        if (depth == EXECUTABLE_MAX_SCRIPTS)
            return refuse(executable, -ELOOP);
        if (!split_script_line(executable, line))
            return EXECUTABLE_UNKNOWN_FORMAT;
        directory_fd = AT_FDCWD;
        path = executable->culprit = executable->words[0];
    }
}

void executable_inspect(struct executable *executable, int directory_fd, const char *path)
{
    executable->error = ENOEXEC;
    executable->culprit = NULL;
    executable->program_fd = executable->loader_fd = -1;
    executable->word_count = 0;
    executable->loader[0] = '\0';
    executable->verdict = follow_scripts(executable, directory_fd, path);
    if (executable->verdict != EXECUTABLE_COUNTABLE)
        executable_close(executable);
}

void executable_close(struct executable *executable)
{
    if (executable->program_fd >= 0)
        sys(close, executable->program_fd);
    if (executable->loader_fd >= 0)
        sys(close, executable->loader_fd);
    executable->program_fd = executable->loader_fd = -1;
}
