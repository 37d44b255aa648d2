/* tare sample */
#include "collect/sample.h"

#include "cli/measurement.h"

static int run(const struct command *command, char **arguments)
{
    struct measurement measurement = MEASUREMENT(command);
    struct sample_options options = {0};
    bool frequency_given = false;
    const char *pid = NULL;
    const struct flag flags[] = {
        MEASUREMENT_FLAGS(&measurement),
        {"event", 'e', "EVENT", "sample on this event, or by ptrace (default: the best that works)",
         .text = &options.event},
        {"frequency", 'F', "HZ", "samples a second of each running thread",
         .given = &frequency_given, .number = &options.frequency},
        {"pid", 'p', "PID", "sample a running process, until it or PROGRAM ends, or Ctrl-C",
         .text = &pid},
        {0},
    };
    options.command = flags_before_program(command, flags, arguments);
    if (frequency_given && !options.frequency)
        command_misused(command, "--frequency (-F) must be at least 1");
    if (!pid && !options.command[0])
        command_misused(command, "no program to sample; try: tare sample -- gzip -k big.log");
    options.pid = pid ? flag_pid(command, pid) : 0;
    return measurement_end(&measurement,
                           measurement_begin(&measurement, options.command) &&
                               sample_program(&options, &measurement.profile, &measurement.error));
}

const struct command sample_command = {
    .name = "sample",
    .summary = "find where a program's native time goes, by function",
    .usage = "[FLAGS] -- PROGRAM [ARGUMENTS...]",
    .description =
        "Runs a program natively and notes where its threads and children are, many times\n"
        "a second: on cycles if there is a PMU, else on the CPU clock, else by ptrace.\n"
        "Each function's share of user mode comes with its sampling error. The summary\n"
        "goes to standard error.\n"
        "\n"
        "The exit status is the program's (128+N for signal N), or 125 if tare failed,\n"
        "126 if the program cannot be run, and 127 if it was not found.\n",
    .examples = "  tare sample -- ./parser input.json\n"
                "  tare sample -e page-faults -- ./parser input.json\n"
                "  tare sample -p 1234 -- sleep 10\n",
    .failure_status = STATUS_TARE_FAILED,
    .run = run,
};
