/* tare count */
#include "collect/count.h"
#include "cli/measurement.h"
#include "cli/pin_flags.h"

static bool count(const struct count_options *options, bool step, struct measurement *measurement)
{
    if (options->only)
        profile_set_fact(&measurement->profile, "only", options->only);
    if (step)
        return count_stepped(options, &measurement->profile, &measurement->error);
    return count_translated(options, &measurement->profile, &measurement->error);
}

static int run(const struct command *command, char **arguments)
{
    struct measurement measurement = MEASUREMENT(command);
    struct count_options options = {0};
    struct pin_flags pins = {0};
    bool step = false;
    const struct flag flags[] = {
        MEASUREMENT_FLAGS(&measurement),
        {"stacks", .help = "also record call stacks, for inclusive counts and flame graphs",
         .given = &options.stacks},
        {"only", 0, "FUNC", "count only inside FUNC and what it calls", .text = &options.only},
        PIN_FLAGS(&pins),
        {"no-virtual-pmu", .help = "do not answer the program's own hardware counters",
         .given = &options.no_virtual_pmu},
        {"step", .help = "single-step with ptrace: very slow, for checking", .given = &step},
        {0},
    };
    options.command = flags_before_program(command, flags, arguments);
    if (!options.command[0])
        command_misused(command, "no program to count; try: tare count -- ls -l");
    if (step && (options.stacks || options.only))
        command_misused(command, "%s needs the translator, which follows calls; leave out --step",
                        options.stacks ? "--stacks" : "--only");
    if (options.only && !*options.only)
        command_misused(command, "--only needs a function's name; try: --only main");
    if (pin_flags_finish(command, &pins) && step)
        command_misused(command,
                        "--repeatable, --env and --isa need the translator; leave out --step");
    options.pinning = pins.pinning;
    bool counted =
        measurement_begin(&measurement, options.command) && count(&options, step, &measurement);
    array_free(&pins.pinning.variables);
    return measurement_end(&measurement, counted);
}

const struct command count_command = {
    .name = "count",
    .summary = "count a program's instructions exactly, by function",
    .usage = "[FLAGS] -- PROGRAM [ARGUMENTS...]",
    .description =
        "Runs a program and counts its instructions, loads, stores and branches exactly.\n"
        "It needs no hardware counters, no root and no rebuild. The summary goes to\n"
        "standard error, and the previous " DEFAULT_PROFILE " is kept as " PREVIOUS_PROFILE ".\n"
        "\n"
        "The exit status is the program's (128+N for signal N), or 125 if tare failed,\n"
        "126 if the program cannot be run, and 127 if it was not found.\n",
    .examples = "  tare count -- sqlite3 :memory: '.read work.sql'\n"
                "  tare count -o before.tare --top 20 -- ./parser input.json\n"
                "  tare count --stacks --only parse -- ./parser input.json\n",
    .failure_status = STATUS_TARE_FAILED,
    .run = run,
};
