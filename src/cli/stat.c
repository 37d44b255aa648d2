/* tare stat */
#include "collect/stat.h"

#include <signal.h>

#include "base/clock.h"
#include "cli/measurement.h"
#include "render/stat.h"
#include "render/text.h"

/* In one write, since the program shares the stream. A closed pipe must not end the run. */
static void print_interval(const struct profile *profile)
{
    char *row = NULL;
    size_t size;
    FILE *out = open_memstream(&row, &size);

    if (!out)
        return;
    stat_interval_text(out, profile, profile->stat.interval_ends.count - 1);
    fclose(out);
    signal(SIGPIPE, SIG_IGN);
    fputs(row, stderr);
    free(row);
}

static void mark_position(const char *formula, size_t position)
{
    char *before = xasprintf("%.*s", (int)position, formula), *shown = text_printable(before);

    text_line(stderr, "  %s", formula);
    fprintf(stderr, "  %*s^\n", (int)text_columns(shown), "");
    free(shown);
    free(before);
}

static void check(const struct command *command, const struct stat_options *options)
{
    if (!options->command[0] && !options->pid)
        command_misused(command, "no program to count; try: tare stat -- ls -l");
    if (!options->runs)
        command_misused(command, "--runs must be at least 1");
    if (options->runs > 1 && options->interval_ns)
        command_misused(command, "--interval follows a single run; leave out --runs");
    if (options->runs > 1 && !options->command[0])
        command_misused(command, "--runs needs a command to time each run, such as: -- sleep 1");
}

static int run(const struct command *command, char **arguments)
{
    struct measurement measurement = MEASUREMENT(command);
    struct stat_options options = {.runs = 1, .on_interval = print_interval};
    const char *pid = NULL, *interval = NULL;
    const struct flag flags[] = {
        {"event", 'e', "EVENTS", "count these, with commas between (see tare events)",
         .texts = &options.events},
        {"metric", 'm', "NAME=FORMULA", "add a formula over events, or a metric by its name",
         .texts = &options.metrics},
        {"runs", 'r', "N", "run N times, and give the median and spread", .number = &options.runs},
        {"pid", 'p', "PID", "count a running process", .text = &pid},
        {"interval", 'I', "MS", "print the counts every MS milliseconds, or as in 100ms or 2s",
         .text = &interval},
        {"output", 'o', "FILE", "write the profile to FILE (default: " DEFAULT_PROFILE ")",
         .text = &measurement.output_name},
        {0},
    };
    options.command = flags_before_program(command, flags, arguments);
    options.pid = pid ? flag_pid(command, pid) : 0;
    options.interval_ns = interval ? flag_interval(command, interval, NS_PER_MS) : 0;
    check(command, &options);

    int status = measurement_end(
        &measurement, measurement_begin(&measurement, options.command) &&
                          stat_program(&options, &measurement.profile, &measurement.error));
    if (options.bad_formula)
        mark_position(options.bad_formula, options.bad_position);
    array_free(&options.events);
    array_free(&options.metrics);
    return status;
}

const struct command stat_command = {
    .name = "stat",
    .summary = "read hardware and kernel counters over a run",
    .usage = "[FLAGS] -- PROGRAM [ARGUMENTS...]",
    .description =
        "Runs a program at full speed, and counts events in it, its threads and its\n"
        "children. Hardware events count user mode unless they end in :k or :uk. What\n"
        "cannot be counted here is shown as missing, with the cause and the fix.\n"
        "\n"
        "With --pid, it counts that process until it ends, until Ctrl-C, or for as long\n"
        "as PROGRAM runs.\n"
        "\n"
        "The exit status is the program's (128+N for signal N), or 125 if tare failed or\n"
        "none of EVENTS can be counted, 126 if the program cannot be run, and 127 if it\n"
        "was not found.\n",
    .examples = "  tare stat -r 10 -- gzip -kf big.log\n"
                "  tare stat -e cycles,instructions,page-faults -I 100 -- ./server\n"
                "  tare stat -m 'faults_a_second=page_faults/seconds' -p 4242 -- sleep 5\n",
    .failure_status = STATUS_TARE_FAILED,
    .run = run,
};
