/* tare peak */
#include "memory/peak.h"
#include "base/progress.h"
#include "cli/flags.h"
#include "render/peak.h"

static void write_json(FILE *out, const struct profile *profile,
                       const struct report_options *options)
{
    (void)options;
    struct json json = {.out = out};
    json_begin_document(&json, profile->kind);
    json_texts(&json, "warnings", &profile->warnings);
    peak_json(&json, &profile->peak);
    json_end_object(&json);
}

static const struct format {
    const char *name;
    void (*write)(FILE *, const struct profile *, const struct report_options *);
} formats[] = {
    {"text", report_text},
    {"json", write_json},
};

static int run(const struct command *command, char **arguments)
{
    const char *format_name = "text";
    bool quick = false;
    const struct flag flags[] = {
        {"format", 0, "FORMAT", "text (the default) or json", .text = &format_name},
        {"quick", .help = "take a second or two: fewer passes, on one thread and on all",
         .given = &quick},
        {0},
    };
    flags_among_operands(command, flags, arguments, 0);
    const struct format *format = &formats[flag_choice(command, "format", format_name, formats)];

    struct profile profile;
    struct error error = {0};
    profile_start(&profile, command->name, NULL);
    progress_show("measuring this machine's memory");
    bool measured = peak_measure(&profile, quick, &error);
    progress_clear();
    if (measured)
        format->write(stdout, &profile, &(struct report_options){0});
    profile_free(&profile);
    return measured ? finish_printing(0) : command_failed(command, &error);
}

const struct command peak_command = {
    .name = "peak",
    .summary = "measure this machine's memory bandwidth, latency and cache sizes",
    .usage = "[FLAGS]",
    .description =
        "Measures how fast one thread, and up to all, can load, store, copy and run a\n"
        "triad through memory, and how long a load takes by the size of the working set.\n"
        "It keeps within a cgroup's limits. The result is kept in $XDG_CACHE_HOME/tare or\n"
        "~/.cache/tare for tare memory, so run it while the machine is idle.\n",
    .examples = "  tare peak\n"
                "  tare peak --format json | jq .caches\n",
    .failure_status = STATUS_ERROR,
    .run = run,
};
