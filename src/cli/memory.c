/* tare memory */
#include "explain/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/progress.h"
#include "cli/measurement.h"
#include "collect/launch.h"
#include "collect/memory_counters.h"
#include "memory/peak.h"

/* The model runs in the translator. */
#ifdef __x86_64__
#define HAS_MODEL true
#else
#define HAS_MODEL false
#endif

struct request {
    char *const *command;
    double peak; /* or 0 */
    bool model;
};

/* What a unit such as "GB/s" or "MiB/s" stands for, or 0. "Gb/s" would be bits. */
static double unit_bytes(const char *unit)
{
    static const char prefixes[] = "KMGT";
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    bool binary = prefix && unit[1] == 'i';
    const char *rest = unit + (prefix != NULL) + binary;
    rest += *rest == 'B' || (*rest == 'b' && islower((unsigned char)*unit));
    if (*rest && strcmp(rest, "/s") != 0)
        return 0;
    double bytes = 1;
    for (const char *step = prefixes; prefix && step <= prefix; step++)
        bytes *= binary ? 1024 : 1000;
    return bytes;
}

static double parse_rate(const struct command *command, const char *text)
{
    char *unit;
    double rate = strtod(text, &unit);
    bool decimal = strspn(text, "0123456789.eE+") >= (size_t)(unit - text);
    rate *= unit_bytes(unit + (*unit == ' '));
    /* So small a bare number has surely lost its unit. */
    if (!decimal || !isfinite(rate) || rate < (*unit ? 1 : 1e6))
        command_misused(command, "--peak takes bytes a second, such as 6.4GB/s, not '%s'", text);
    return rate;
}

static bool find_peak(struct profile *profile, struct error *error)
{
    if (peak_recall(profile))
        return true;
    progress_show("measuring this machine's memory first, which is needed only once");
    bool measured = peak_measure(profile, true, error);
    progress_clear();
    return measured;
}

static bool run_through_model(const struct request *request, struct profile *profile,
                              struct memory_counters *counters, struct memory_context *context,
                              struct error *error)
{
    struct memory_evidence evidence = {0};
    struct memory_model_options options = {request->command, memory_machine_of(&profile->peak)};
    if (isatty(STDERR_FILENO))
        fputs("tare: the command runs twice: natively, then through a cache model\n", stderr);
    bool ran = profile->peak.caches.count
                   ? memory_model_run(&options, profile, &evidence, error)
                   : fail(error, "the latency curve shows no cache to model; run tare peak again");
    memory_counters_stop(counters, evidence.seconds);
    context->why_absent = "the cache model never saw the program run; see the warnings";
    if (ran && evidence.modelled && evidence.footprint_bytes)
        context->streaming = memory_from_model(profile, &evidence);
    memory_evidence_free(&evidence);
    return ran;
}

static bool run_natively(const struct request *request, struct profile *profile,
                         struct memory_counters *counters, struct memory_context *context,
                         struct error *error)
{
    struct sample_options options = {request->command, .event = counters->readings.stall_event};
    bool ran = sample_program(&options, profile, error);
    memory_counters_stop(counters, INFINITY);
    context->why_absent = arena_printf(
        &profile->arena, "%s; %s",
        counters->no_stall_event ? counters->no_stall_event : "no event counts traffic here",
        HAS_MODEL ? "use --model" : "the cache model runs only on x86-64");
    return ran;
}

static bool measure(const struct request *request, struct profile *profile, struct error *error)
{
    char *path = launch_find(request->command[0], error);
    bool found = path != NULL;
    free(path);
    if (!found || !find_peak(profile, error))
        return false;
    struct memory_counters counters;
    struct memory_context context = {.given_peak = request->peak};
    memory_counters_start(&counters);
    bool modelled = HAS_MODEL && (request->model || counters.no_stall_event);
    bool ran =
        (modelled ? run_through_model : run_natively)(request, profile, &counters, &context, error);
    if (ran) {
        memory_from_readings(profile, &counters.readings);
        memory_conclude(profile, &context);
    }
    memory_counters_free(&counters);
    return ran;
}

static int run(const struct command *command, char **arguments)
{
    struct measurement measurement = MEASUREMENT(command);
    struct request request = {0};
    const char *rate = NULL;
    const struct flag flags[] = {
        MEASUREMENT_FLAGS(&measurement),
        {"peak", 0, "RATE", "hold the traffic against RATE, such as 6.4GB/s, not the measured peak",
         .text = &rate},
        {"model", .help = "use the cache model even if the processor counts stalls",
         .given = &request.model},
        {0},
    };
    request.command = flags_before_program(command, flags, arguments);
    request.peak = rate ? parse_rate(command, rate) : 0;
    if (!request.command[0])
        command_misused(command, "no program to measure; try: tare memory -- sort big.txt");
    if (request.model && !HAS_MODEL)
        command_misused(command, "--model needs the translator, which runs only on x86-64");
    return measurement_end(&measurement,
                           measurement_begin(&measurement, request.command) &&
                               measure(&request, &measurement.profile, &measurement.error));
}

const struct command memory_command = {
    .name = "memory",
    .summary = "find how long a program waits for memory, and how much it moves",
    .usage = "[FLAGS] -- PROGRAM [ARGUMENTS...]",
    .description =
        "Gives the share of a program's time that is stalled on memory, and its traffic\n"
        "against this machine's peak: in total, by function and line, and over time.\n"
        "Unless the processor counts stalls, the program runs twice: natively for time,\n"
        "then through a cache model. Both runs get the same standard input, and only the\n"
        "first one's output is shown. The summary goes to standard error.\n"
        "\n"
        "The exit status is the program's (128+N for signal N), or 125 if tare failed,\n"
        "126 if the program cannot be run, and 127 if it was not found.\n",
    .examples = "  tare memory -- ./solver input.dat\n"
                "  tare memory --peak 6.4GB/s -o before.tare -- ./solver input.dat\n",
    .failure_status = STATUS_TARE_FAILED,
    .run = run,
};
