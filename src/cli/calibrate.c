/* tare calibrate */
#include "collect/calibrate.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/progress.h"
#include "cli/flags.h"
#include "render/calibration.h"

static const struct format {
    const char *name;
    void (*write)(FILE *, const struct calibration *);
} formats[] = {
    {"text", calibration_text},
    {"json", calibration_json},
};

/* Standard output is for the result, so the program's goes to standard error. */
static bool run_program(struct calibration *calibration, char *const *program, struct error *error)
{
    int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    bool ran = calibrate_program(calibration, program, error);
    dup2(output, STDOUT_FILENO);
    close(output);
    return ran;
}

static int run(const struct command *command, char **arguments)
{
    const char *format_name = "text";
    const struct flag flags[] = {
        {"format", 0, "FORMAT", "text (the default) or json", .text = &format_name},
        {0},
    };
    char **program = flags_before_program(command, flags, arguments);
    const struct format *format = &formats[flag_choice(command, "format", format_name, formats)];
    struct calibration calibration = {0};
    struct error error = {0};
    if (program[0] && !run_program(&calibration, program, &error)) {
        calibration_free(&calibration);
        error.status = STATUS_ERROR;
        return command_failed(command, &error);
    }
    progress_show("running loops of known count");
    calibrate_counters(&calibration);
    calibrate_clocks(&calibration);
    calibrate_checks(&calibration);
    progress_clear();
    format->write(stdout, &calibration);
    calibration_free(&calibration);
    return finish_printing(0);
}

const struct command calibrate_command = {
    .name = "calibrate",
    .summary = "measure how far this machine's counters are off",
    .usage = "[FLAGS] [-- PROGRAM [ARGUMENTS...]]",
    .description =
        "Runs loops of known count at several lengths and numbers of page faults, fits\n"
        "each counter's error to them, and gives a verdict: exact, constant offset, grows\n"
        "with interrupts, or noisy. It also checks what needs no PMU: the translator\n"
        "against single-stepping, the kernel's counts against known numbers, and the\n"
        "clocks' noise.\n"
        "\n"
        "With a PROGRAM, it sets the PMU's counts for that beside the exact ones. The\n"
        "program runs twice on the same input; its first run's output goes to stderr.\n",
    .examples = "  tare calibrate\n"
                "  tare calibrate --format json -- ./parser input.json\n",
    .failure_status = STATUS_ERROR,
    .run = run,
};
