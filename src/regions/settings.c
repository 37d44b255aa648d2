#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "regions/process.h"
#include "tare.h"

struct settings settings;

/* Ahead of the program's own constructors, which may fork or change directory. */
__attribute__((constructor(101))) static void note_first_process(void)
{
    if (settings.first_pid)
        return;
    int saved = errno;
    settings.first_pid = getpid();
    if (!getcwd(settings.directory, sizeof settings.directory))
        strcpy(settings.directory, ".");
    errno = saved;
}

/* Set-uid programs do not obey their environment, or anyone could make them write a file. */
static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static bool switched_on(const char *name, bool by_default)
{
    const char *value = variable(name);
    return value ? strcmp(value, "0") != 0 : by_default;
}

static void set_texts(const char *events, const char *output)
{
    if (events)
        snprintf(settings.events, sizeof settings.events, "%s", events);
    if (output)
        snprintf(settings.output, sizeof settings.output, "%s", output);
}

void settings_settle(void)
{
    if (settings.settled)
        return;
    note_first_process();
    settings.disabled = switched_on("TARE_DISABLE", false);
    settings.perf_event = switched_on("TARE_PERF_EVENT", true);
    set_texts(variable("TARE_EVENTS"), variable("TARE_OUTPUT"));
    shared_store(&settings.settled, true);
}

int tare_configure(const struct tare_options *options)
{
    if (!options || options->size < sizeof options->size)
        return -EINVAL;
    for (size_t i = sizeof *options; i < options->size; i++)
        if (((const char *)options)[i])
            return -E2BIG;
    struct tare_options known = {0};
    memcpy(&known, options, MIN(options->size, sizeof known));
    if ((known.events && strlen(known.events) >= sizeof settings.events) ||
        (known.output && strlen(known.output) >= sizeof settings.output))
        return -ENAMETOOLONG;
    if (shared_load(&settings.settled))
        return -EBUSY;
    set_texts(known.events, known.output);
    return 0;
}
