/* Runs a command under the engine, and collects the counts of all its processes. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/raw_syscall.h"
#include "collect/count.h"
#include "collect/launch.h"
#include "collect/memory_model_misses.h"
#include "collect/translated_ledger.h"
#include "collect/translated_pin.h"
#include "collect/translated_pmu.h"
#include "wire/handover.h"

/* Short programs get their symbols read while they run, and finished records do not pile up.
 * A long program does not keep tare awake. */
#define SHORTEST_NAP_NS 250000L
#define LONGEST_NAP_NS 20000000L

static bool read_engine_option(const char *word, struct engine_options *options)
{
    char *end = NULL;

    if (strcmp(word, "hot=1") == 0)
        return options->eager = true;
    if (strcmp(word, "hot=never") == 0)
        return options->never_hot = true;
    if (strcmp(word, "baseline") == 0)
        return options->baseline = true;
    if (strcmp(word, "trace") == 0)
        return options->trace = true;
    if (strncmp(word, RECORDED_HOST_OPTION, strlen(RECORDED_HOST_OPTION)) == 0)
        return true;
    if (strncmp(word, "cache=", 6) == 0)
        options->cache_size = (uint32_t)strtoul(word + 6, &end, 10);
    return end && !*end && options->cache_size;
}

static bool read_engine_options(struct engine_options *options, struct error *error)
{
    const char *given = getenv("TARE_ENGINE_OPTIONS");
    char *list = xstrdup(given ? given : "");
    char *rest = list;
    char *word;

    while ((word = strsep(&rest, ",")) && (!*word || read_engine_option(word, options)))
        continue;
    if (word)
        fail(error,
             "TARE_ENGINE_OPTIONS has '%s'; use hot=1, hot=never, baseline, trace or cache=BYTES",
             word);
    free(list);
    return !word;
}

static size_t list_length(char *const *list)
{
    size_t length = 0;

    while (list[length])
        length++;
    return length;
}

static _Noreturn void start_engine(struct ledger_keeper *keeper, const char *path,
                                   const struct count_options *options)
{
    pinning_enter(&options->pinning);

    char *const *argv = options->command;
    struct lineage lineage = {.key = options->pinning.seed, .process = TASK_OF_PROGRAM};
    struct executable executable;
    struct handover_command command = {.executable = &executable,
                                       .path = path,
                                       .argv = argv,
                                       .envp = environ,
                                       .argc = list_length(argv),
                                       .envc = list_length(environ),
                                       .lineage = lineage};
    uint64_t a[6];

    executable_inspect(&executable, AT_FDCWD, path);
    errno = executable.error;
    if (executable.verdict == EXECUTABLE_COUNTABLE) {
        handover_prepare(&command, keeper->fds, 0,
                         xmalloc(handover_memory(command.argc, command.envc)), a);
        errno = (int)-sys(execveat, a[0], a[1], a[2], a[3], a[4]);
    }
    snprintf(keeper->ledger->failure, sizeof keeper->ledger->failure,
             "cannot start the translator for %s: %s", path, strerror(errno));
    keeper->ledger->failed = true;
    _exit(LAUNCH_OWN_FAILURE);
}

/* SIGCHLD gets through only during the wait, so that it cannot slip in just before it. */
static int serve_until_exit(struct ledger_keeper *keeper, pid_t child)
{
    sigset_t child_signal;
    sigset_t usual;
    int status = 0;

    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, &usual);
    for (long nap = SHORTEST_NAP_NS; waitpid(child, &status, WNOHANG) == 0;) {
        if (keeper_collect(keeper))
            nap = SHORTEST_NAP_NS;
        keeper_serve(keeper, nap, &usual);
        if (nap < LONGEST_NAP_NS)
            nap += nap / 128;
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return status;
}

/* Most programs use it, and a short one ends sooner after mapping it than its symbols are read. */
static void expect_c_library(struct count_builder *builder)
{
    Dl_info library;
    char *path =
        dladdr((void *)gnu_get_libc_version, &library) ? realpath(library.dli_fname, NULL) : NULL;

    if (path)
        count_builder_expect_file(builder, path);
    free(path);
}

static bool run(struct ledger_keeper *keeper, const char *path, const struct count_options *options,
                struct error *error)
{
    pid_t child;

    if (!pins_request(&options->pinning, &keeper->ledger->pins, error))
        return false;
    if (!options->no_virtual_pmu)
        virtual_pmu_describe(&keeper->ledger->pmu);
    keeper->ledger->starting = 1;
    child = launch_fork(error);
    if (child < 0)
        return false;
    if (child == 0)
        start_engine(keeper, path, options);
    keeper->builder = count_builder_new(keeper->profile);
    expect_c_library(keeper->builder);
    launch_finish(serve_until_exit(keeper, child), keeper->profile);
    keeper_collect_all(keeper);
    pinning_record(&options->pinning, keeper->ledger->pins.unpinned, keeper->profile);
    return !keeper->ledger->failed ||
           fail(error, "%.*s", (int)sizeof keeper->ledger->failure, keeper->ledger->failure);
}

static void *close_keeper(void *keeper)
{
    keeper_close(keeper);
    return NULL;
}

/* Freeing the ledger's pages is a notable part of a short count, so another core does it. */
static void finish_and_close(struct ledger_keeper *keeper)
{
    struct count_builder *builder = keeper->builder;
    pthread_t closer;
    bool in_parallel = pthread_create(&closer, NULL, close_keeper, keeper) == 0;

    if (builder)
        count_builder_finish(builder);
    if (in_parallel)
        pthread_join(closer, NULL);
    else
        keeper_close(keeper);
}

bool count_translated(const struct count_options *options, struct profile *profile,
                      struct error *error)
{
    struct engine_options engine = {.stacks = options->stacks, .only = options->only != NULL};
    char *path = launch_find_countable(options->command[0], error);
    struct ledger_keeper *keeper;
    bool counted = false;

    if (!path)
        return false;
    error->status = LAUNCH_OWN_FAILURE;
    if (options->memory)
        misses_request(&options->memory->machine, &engine);
    if (read_engine_options(&engine, error)) {
        keeper = xcalloc(1, sizeof *keeper);
        keeper->only = options->only;
        keeper->memory = options->memory;
        keeper->profile = profile;
        counted = keeper_open(keeper, &engine, error) && run(keeper, path, options, error);
        finish_and_close(keeper);
        free(keeper);
    }
    free(path);
    return counted;
}
