/* tare vary */
#include "explain/vary.h"
#include "cli/measurement.h"
#include "cli/pin_flags.h"
#include "collect/vary.h"

static bool count_again(void *recount, uint32_t sources, struct profile *run)
{
    return recount_run(recount, sources, run);
}

static bool vary(struct count_options options, size_t runs, struct measurement *measurement)
{
    struct recount recount = {options, &measurement->error, .repeat.runs = SIZE_MAX};
    if (options.only)
        profile_set_fact(&measurement->profile, "only", options.only);
    vary_investigate(&(struct vary_plan){runs, options.pinning.sources, count_again, &recount},
                     &measurement->profile);
    return recount_end(&recount, &measurement->profile);
}

static int run(const struct command *command, char **arguments)
{
    struct measurement measurement = MEASUREMENT(command);
    struct pin_flags pins = {0};
    size_t runs = 10;
    const char *only = NULL;
    const struct flag flags[] = {
        {"runs", 'r', "N", "count N runs, and about as many for each cause (default: 10)",
         .number = &runs},
        MEASUREMENT_FLAGS(&measurement),
        {"only", 0, "FUNC", "count only inside FUNC and what it calls", .text = &only},
        PIN_FLAGS(&pins),
        {0},
    };
    char **program = flags_before_program(command, flags, arguments);
    if (!program[0])
        command_misused(command, "no program to count; try: tare vary -- python3 -c pass");
    if (runs < 2)
        command_misused(command, "--runs must be at least 2, for counts to differ");
    if (only && !*only)
        command_misused(command, "--only needs a function's name; try: --only main");
    pin_flags_finish(command, &pins);
    struct count_options options = {.command = program, .only = only, .pinning = pins.pinning};
    bool counted = measurement_begin(&measurement, program) && vary(options, runs, &measurement);
    array_free(&pins.pinning.variables);
    return measurement_end(&measurement, counted);
}

const struct command vary_command = {
    .name = "vary",
    .summary = "find why a program's count differs between runs",
    .usage = "[FLAGS] -- PROGRAM [ARGUMENTS...]",
    .description =
        "Counts several runs, and lists the functions and lines whose counts differ. If\n"
        "any do, it runs the program again with sources of variation pinned, to name the\n"
        "causes: random, layout, clock, pid, threads, spin or other. In those runs random\n"
        "numbers, keys included, are predictable.\n"
        "\n"
        "Every run gets the same standard input, and only the first one's output is\n"
        "shown. The exit status is the first that is not 0, as for tare count.\n",
    .examples = "  tare vary -- python3 work.py\n"
                "  tare vary -r 20 --repeatable -o new.tare -- ./server --self-test\n",
    .failure_status = STATUS_TARE_FAILED,
    .run = run,
};
