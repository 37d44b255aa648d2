/* tare regions */
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "collect/live_regions.h"
#include "render/regions.h"

static void write_prometheus(FILE *out, const struct profile *profile,
                             const struct report_options *options)
{
    (void)options;
    regions_prometheus(out, profile, 1);
}

static const struct format {
    const char *name;
    void (*write)(FILE *, const struct profile *, const struct report_options *);
} formats[] = {
    {"text", report_text},
    {"json", report_json},
    {"csv", report_csv},
    {"prometheus", write_prometheus},
};

struct request {
    int pid;
    const struct format *format;
    struct report_options options;
    bool watch;
    struct timespec interval;
    const char *output_name;
    struct output output;
};

static int show(const struct command *command, const struct request *request)
{
    struct error error = {0};
    for (bool first = true;; first = false) {
        struct profile profile;
        if (!live_regions_read(&profile, request->pid, &error)) {
            if (first)
                return command_failed(command, &error);
            text_line(stderr, "tare: process %d has ended, or no longer shows regions",
                      request->pid);
            return 0;
        }
        if (request->watch && request->format->write == report_text)
            fputs(isatty(STDOUT_FILENO) ? "\033[H\033[2J" : first ? "" : "\n", stdout);
        request->format->write(stdout, &profile, &request->options);
        bool saved = !request->output_name || output_save(&request->output, &profile, &error);
        profile_free(&profile);
        int status = finish_printing(saved ? 0 : command_failed(command, &error));
        if (status || !request->watch)
            return status;
        nanosleep(&request->interval, NULL);
    }
}

static int run(const struct command *command, char **arguments)
{
    const char *format_name = "text", *interval = "1", *pid = NULL;
    struct request request = {.options.top = 25};
    const struct flag flags[] = {
        {"pid", 'p', "PID", "the process, as for stat and sample", .text = &pid},
        {"watch", 'w', NULL, "show them again and again, until the process ends",
         .given = &request.watch},
        {"interval", 0, "SECONDS", "how often --watch looks, or as in 100ms or 2s (default: 1)",
         .text = &interval},
        {"format", 0, "FORMAT", "text (the default), json, csv or prometheus",
         .text = &format_name},
        {"top", 0, "N", "in text, the N regions with most time, or all for 0 (default: 25)",
         .number = &request.options.top},
        {"output", 'o', "FILE", "also save them as a profile, for report and diff",
         .text = &request.output_name},
        {0},
    };
    if (flags_among_operands(command, flags, arguments, 1)) {
        if (pid)
            command_misused(command, "regions shows one process; leave out '%s'", arguments[0]);
        pid = arguments[0];
    }
    if (!pid)
        command_misused(command, "regions needs the id of a process that uses libtare");
    if (pid[strspn(pid, "0123456789")] && access(pid, F_OK) == 0)
        command_misused(command, "'%s' is not a process id; to show a file, use tare report", pid);
    request.pid = flag_pid(command, pid);
    request.format = &formats[flag_choice(command, "format", format_name, formats)];
    uint64_t ns = flag_interval(command, interval, NS_PER_SECOND);
    request.interval = (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    struct error error = {0};
    if (request.output_name && !output_prepare(&request.output, request.output_name, &error))
        return command_failed(command, &error);
    return show(command, &request);
}

const struct command regions_command = {
    .name = "regions",
    .summary = "show a running service's libtare regions",
    .usage = "[FLAGS] PID",
    .description =
        "Shows the regions of a process that uses libtare, since it started, and says why\n"
        "their passes differ. The process is not paused.\n",
    .examples = "  tare regions $(pidof service)\n"
                "  tare regions --watch 4242\n"
                "  tare regions 4242 --format json | jq '.regions[] | {name, passes}'\n",
    .failure_status = STATUS_ERROR,
    .run = run,
};
