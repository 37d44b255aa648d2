/* What execve would make of a path. Needs no libc, so that tare and its engine judge alike. */
#ifndef TARE_BASE_EXECUTABLE_H
#define TARE_BASE_EXECUTABLE_H

#include <stdbool.h>

enum executable_verdict {
    EXECUTABLE_COUNTABLE,
    EXECUTABLE_REFUSED,        /* execve would fail with `error` */
    EXECUTABLE_NO_INTERPRETER, /* the same, because of `culprit` */
    EXECUTABLE_UNREADABLE,
    EXECUTABLE_UNKNOWN_FORMAT,
    EXECUTABLE_32_BIT,
    EXECUTABLE_OTHER_ARCHITECTURE,
    EXECUTABLE_PRIVILEGED, /* set-uid, set-gid or with file capabilities */
    EXECUTABLE_CUT_OFF,
};

#define EXECUTABLE_MAX_SCRIPTS 5
#define EXECUTABLE_LINE_SIZE 256
#define EXECUTABLE_MAX_SEGMENTS 128

struct executable {
    enum executable_verdict verdict;
    int error;
    const char
        *culprit; /* the interpreter that the verdict is about, or NULL for the file itself */
    /* Open, close-on-exec, only if countable: the ELF program, and its loader or -1. */
    int program_fd, loader_fd;
    /* For a #! script: the words that take the place of argv[0], before the script's own path. */
    const char *words[2 * EXECUTABLE_MAX_SCRIPTS];
    int word_count;
    char lines[EXECUTABLE_MAX_SCRIPTS + 1][EXECUTABLE_LINE_SIZE];
    char loader[4096];
};

/* Looks at path, relative to directory_fd as in openat, following #! lines. */
void executable_inspect(struct executable *executable, int directory_fd, const char *path);
void executable_close(struct executable *executable);

#endif
