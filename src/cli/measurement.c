#include "cli/measurement.h"

#include <signal.h>

#include "base/progress.h"
#include "render/report.h"
#include "render/terminal.h"
#include "render/text.h"

bool measurement_begin(struct measurement *measurement, char *const *program)
{
    profile_start(&measurement->profile, measurement->command->name, program);
    return output_prepare(&measurement->output, measurement->output_name, &measurement->error);
}

static void print_summary(const struct measurement *measurement, bool saved)
{
    /* One write, not one for each cell. */
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    progress_leave_program();
    report_text(stderr, &measurement->profile,
                &(struct report_options){.top = measurement->top, .brief = true});
    const struct output *output = &measurement->output;
    if (saved && !output->is_stream) {
        fputc('\n', stderr);
        terminal_say(stderr, "Saved in %s; for more, run: tare report%s%s", output->name,
                     output->is_default ? "" : " ", output->is_default ? "" : output->name);
    }
    fflush(stderr);
}

int measurement_end(struct measurement *measurement, bool measured)
{
    /* The program has ended, so it cannot inherit these. A closed pipe must not hide its status. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    bool saved =
        measured && output_save(&measurement->output, &measurement->profile, &measurement->error);
    if (measured)
        print_summary(measurement, saved);
    int status = saved ? measurement->profile.exit_status
                       : command_failed(measurement->command, &measurement->error);
    profile_free(&measurement->profile);
    return status;
}
