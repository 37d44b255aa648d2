/* Picks the command. */
#include <malloc.h>
#include <string.h>

#include "base/array.h"
#include "base/nearest.h"
#include "cli/command.h"
#include "render/text.h"

extern const struct command count_command;
extern const struct command stat_command;
extern const struct command doctor_command;
extern const struct command events_command;
extern const struct command calibrate_command;
extern const struct command sample_command;
extern const struct command vary_command;
extern const struct command report_command;
extern const struct command peak_command;
extern const struct command memory_command;
extern const struct command diff_command;
extern const struct command regions_command;
extern const struct command serve_command;

/* In the order of the help. */
static const struct command *const commands[] = {
    &count_command,  &stat_command,   &sample_command,    &memory_command, &vary_command,
    &report_command, &diff_command,   &regions_command,   &serve_command,  &peak_command,
    &doctor_command, &events_command, &calibrate_command,
};

static void print_help(FILE *out)
{
    fputs("tare takes the noise off a performance count, or says what the noise is.\n\n"
          "Usage: tare COMMAND [FLAGS] [ARGUMENTS...]\n\nCommands:\n",
          out);
    for (size_t i = 0; i < LENGTH(commands); i++)
        fprintf(out, "  %-11s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  tare count -- gzip -k big.log   count a run, and save its profile\n"
          "  tare report --format json       show that profile again\n\n"
          "tare COMMAND --help describes a command; tare --version prints the version.\n",
          out);
}

static int refuse_unknown(const char *word)
{
    struct nearest nearest = {.typed = word};
    for (size_t i = 0; i < LENGTH(commands); i++)
        nearest_offer(&nearest, commands[i]->name);
    nearest_offer(&nearest, "--help");
    nearest_offer(&nearest, "--version");
    const char *what = word[0] == '-' ? "flag" : "command";
    if (nearest.best)
        text_line(stderr, "tare: unknown %s '%s'; did you mean '%s'?", what, word, nearest.best);
    else if (strchr(word, '/'))
        text_line(stderr, "tare: unknown %s '%s'; to count it: tare count -- %s", what, word, word);
    else
        text_line(stderr, "tare: unknown %s '%s' (see tare --help)", what, word);
    return STATUS_ERROR;
}

static int run(const char *name, char **arguments)
{
    for (size_t i = 0; i < LENGTH(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i]->run(commands[i], arguments);
    return refuse_unknown(name);
}

/* Page faults on fresh memory are much of a short run's cost, so freed memory is kept for reuse. */
static void keep_freed_memory(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return STATUS_ERROR;
    }
    const char *word = argv[1];
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0) {
        puts("tare " TARE_VERSION);
        return finish_printing(0);
    }
    if (strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        if (argc > 2)
            return run(argv[2], (char *[]){"--help", NULL});
        print_help(stdout);
        return finish_printing(0);
    }
    keep_freed_memory();
    return run(word, argv + 2);
}
