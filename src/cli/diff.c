/* tare diff */
#include "render/diff.h"

#include <unistd.h>

#include "cli/flags.h"
#include "cli/output.h"
#include "profile/file.h"

enum {
    STATUS_GATE_EXCEEDED = 1
};

static const struct format {
    const char *name;
    void (*write)(FILE *, const struct diff *, const struct diff_options *);
    size_t default_top;
} formats[] = {
    {"text", diff_text, 15},
    {"json", diff_json, 0},
    {"markdown", diff_markdown, 15},
    {"html", diff_html, 0},
};

struct request {
    const char *paths[SIDES];
    const struct format *format;
    size_t top;
    ARRAY(struct gate_limit) limits;
};

static void parse(struct request *request, const struct command *command, char **arguments)
{
    const char *format_name = "text";
    bool top_given = false;
    text_array limits = {0};
    const struct flag flags[] = {
        {"fail-above", 0, "LIMIT", "exit 1 on growth above 1%, 5000 or NAME=1%; may be repeated",
         .texts = &limits},
        {"format", 0, "FORMAT", "text (the default), json, markdown or html", .text = &format_name},
        {"top", 0, "N", "list the N largest changes, or all for 0", .given = &top_given,
         .number = &request->top},
        {0},
    };
    size_t operands = flags_among_operands(command, flags, arguments, SIDES);
    if (operands == 1)
        command_misused(command, "diff needs two profiles, the old and the new, or none");
    if (!operands && access(PREVIOUS_PROFILE, F_OK) != 0)
        command_misused(command, "there is no " PREVIOUS_PROFILE " to compare with; run tare count "
                                 "twice here, or name two profiles");
    request->paths[OLD] = operands ? arguments[OLD] : PREVIOUS_PROFILE;
    request->paths[NEW] = operands ? arguments[NEW] : DEFAULT_PROFILE;
    request->format = &formats[flag_choice(command, "format", format_name, formats)];
    if (!top_given)
        request->top = request->format->default_top;
    array_each (text, &limits) {
        struct gate_limit limit;
        struct error error = {0};
        if (!gate_parse(&limit, *text, &error))
            command_misused(command, "%s", error.message);
        array_push(&request->limits, limit);
    }
    array_free(&limits);
}

static bool compare(const struct request *request, struct profile *profiles, bool *exceeded,
                    struct error *error)
{
    struct diff diff;
    if (!diff_profiles(&diff, &profiles[OLD], &profiles[NEW], error))
        return false;
    struct gate gate = {0};
    bool judged = true;
    array_each (limit, &request->limits)
        judged = judged && gate_apply(&gate, limit, &diff, error);
    if (judged)
        request->format->write(stdout, &diff, &(struct diff_options){request->top, &gate});
    *exceeded = gate.exceeded;
    gate_free(&gate);
    diff_free(&diff);
    return judged;
}

static int run(const struct command *command, char **arguments)
{
    struct request request = {0};
    parse(&request, command, arguments);
    struct profile profiles[SIDES] = {0};
    struct error error = {0};
    bool exceeded = false;
    bool compared = profile_read(&profiles[OLD], request.paths[OLD], &error) &&
                    profile_read(&profiles[NEW], request.paths[NEW], &error) &&
                    compare(&request, profiles, &exceeded, &error);
    profile_free(&profiles[OLD]);
    profile_free(&profiles[NEW]);
    array_free(&request.limits);
    if (!compared)
        return command_failed(command, &error);
    return finish_printing(exceeded ? STATUS_GATE_EXCEEDED : 0);
}

const struct command diff_command = {
    .name = "diff",
    .summary = "say why two profiles differ, and gate CI on it",
    .usage = "[FLAGS] [OLD NEW]",
    .description =
        "Compares two profiles (default: " PREVIOUS_PROFILE " and " DEFAULT_PROFILE "), and gives\n"
        "each function's change a cause: more calls, another path through the same code,\n"
        "other code, or inlining. It needs neither program. A limit is on total\n"
        "instructions, unless NAME is another total or a function. The exit status is 0,\n"
        "1 if a limit is exceeded, or 2 if the profiles cannot be compared.\n",
    .examples = "  tare count -- ./old; tare count -- ./new; tare diff\n"
                "  tare diff main.tare branch.tare --fail-above 1% --format markdown\n"
                "  tare diff --fail-above parse=5000 --fail-above loads=2%\n",
    .failure_status = STATUS_ERROR,
    .run = run,
};
