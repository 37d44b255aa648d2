#include "collect/pinning.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *const pin_names[5] = {"random", "layout", "clock", "environment", "pid"};

static const char *const unpinned_names[] = {"threads", "random", "layout",  "clock",
                                             "pid",     "timers", "streams", "children"};

static const char *const fixed_environment[] = {"PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8",
                                                "TZ=UTC0", NULL};

static bool have_same_name(const char *one, const char *other)
{
    size_t length = strcspn(one, "=");
    return strcspn(other, "=") == length && memcmp(one, other, length) == 0;
}

static void set_variable(text_array *environment, const char *variable)
{
    array_each (earlier, environment) {
        if (have_same_name(*earlier, variable)) {
            *earlier = variable;
            return;
        }
    }
    array_push(environment, variable);
}

/* Ends in NULL. Only the list itself is to be freed. */
static char **make_environment(const struct pinning *pinning)
{
    text_array environment = {0};
    const char *const *base =
        pinning->sources & PIN_ENVIRONMENT ? fixed_environment : (const char *const *)environ;
    for (; base && *base; base++)
        array_push(&environment, *base);
    array_each (variable, &pinning->variables) {
        const char *chosen = strchr(*variable, '=') ? *variable : NULL;
        for (char **own = environ; !chosen && own && *own; own++)
            chosen = have_same_name(*own, *variable) ? *own : NULL;
        if (chosen)
            set_variable(&environment, chosen);
    }
    array_push(&environment, NULL);
    return (char **)environment.items;
}

/* Not through libc, which keeps two signals to itself. */
static void reset_signals(void)
{
    const uint64_t nothing[4] = {0};
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, nothing, NULL, sizeof *nothing);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, nothing, NULL, sizeof *nothing);
}

void pinning_enter(const struct pinning *pinning)
{
    environ = make_environment(pinning);
    if (pinning->sources & PIN_ENVIRONMENT)
        reset_signals();
}

static void record_names(struct profile *profile, const char *fact, uint32_t bits,
                         const char *const *names, size_t count)
{
    const char *list = NULL;
    for (size_t i = 0; i < count; i++)
        if (bits >> i & 1)
            list = list ? arena_printf(&profile->arena, "%s, %s", list, names[i]) : names[i];
    if (list)
        profile_set_fact(profile, fact, list);
}

void pinning_record(const struct pinning *pinning, uint32_t unpinned, struct profile *profile)
{
    if ((pinning->sources & PIN_ENVIRONMENT) || pinning->variables.count) {
        char **environment = make_environment(pinning);
        profile_set_environment(profile, environment);
        free((void *)environment);
    }
    if (pinning->level) {
        const char *level = arena_printf(&profile->arena, "x86-64-v%u", pinning->level);
        profile_set_fact(profile, "isa", level);
        profile_set_fact(profile, "processor", level);
    }
    if (!pinning->sources)
        return;
    record_names(profile, "pinned", pinning->sources, pin_names, LENGTH(pin_names));
    if (pinning->sources & PIN_RANDOM)
        profile_set_fact(profile, "seed", arena_printf(&profile->arena, "%zu", pinning->seed));
    record_names(profile, "unpinned", unpinned, unpinned_names, LENGTH(unpinned_names));
    if (unpinned & UNPINNED_THREADS)
        profile_warn(profile, "the program used threads, whose scheduling is not pinned, so its "
                              "count can still vary; tare vary shows by how much");
}
