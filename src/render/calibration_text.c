#include <math.h>
#include <string.h>

#include "render/calibration.h"
#include "render/table.h"
#include "render/text.h"

__attribute__((format(printf, 2, 0))) static const char *number(struct table *table,
                                                                const char *format, double value)
{
    return isnan(value) ? "-" : arena_printf(&table->arena, format, value);
}

static const char *count_or_missing(struct table *table, const struct figure *figure)
{
    if (figure->missing)
        return "missing";
    return arena_strdup(
        &table->arena, (figure->is_count ? grouped(figure->count) : real_text(figure->value)).text);
}

static void print_verdict(FILE *out, const char *name, const struct counter_fit *fit)
{
    if (fit->verdict == COUNTER_EXACT)
        terminal_say(out, "The %s counter is exact, whatever the run's length and page faults.",
                     name);
    else if (fit->verdict == COUNTER_CONSTANT_OFFSET)
        terminal_say(out,
                     "The %s counter has a constant offset of %+.0f, so differences are exact.",
                     name, fit->constant);
    else if (fit->verdict == COUNTER_GROWS_WITH_INTERRUPTS)
        terminal_say(
            out,
            "The %s counter's error grows with interrupts: %+.0f a second, and %+.2f a page fault.",
            name, fit->per_second.value, fit->per_fault.value);
    else
        terminal_say(
            out,
            "The %s counter is noisy: it was off by %+.0f to %+.0f, which interrupts do not "
            "explain.",
            name, fit->least_error, fit->greatest_error);
}

static void print_sentence(FILE *out, const struct calibration *calibration)
{
    size_t made = 0, passed = 0;
    array_each (counter, &calibration->counters) {
        if (counter->source == SOURCE_PMU && !counter->missing) {
            struct counter_fit fit = calibration_fit(calibration, counter);
            print_verdict(out, counter->name, &fit);
            return;
        }
    }
    array_each (check, &calibration->checks) {
        made += !check->measured.missing;
        passed += !check->measured.missing && check->measured.count == check->expected;
    }
    terminal_say(
        out,
        "No hardware counter works here; of %zu other ways to count, %zu gave the known number.",
        made, passed);
}

static void print_counters(const struct terminal *terminal, const struct calibration *calibration)
{
    static const struct column columns[] = {
        {"counter", COLUMN_TEXT},
        {"source", COLUMN_TEXT},
        {"verdict", COLUMN_TEXT},
        {"constant", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"a second", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"a fault", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"a tick", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"scatter", COLUMN_NUMBER | COLUMN_OPTIONAL},
    };
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    array_each (counter, &calibration->counters) {
        struct counter_fit fit = calibration_fit(calibration, counter);
        table_add(&table, counter->name);
        table_add(&table, figure_source_name(counter->source));
        table_add(&table, counter->missing ? "missing" : counter_verdict_name(fit.verdict));
        table_add(&table, number(&table, "%+.1f", fit.constant));
        table_add(&table, number(&table, "%+.1f", fit.per_second.value));
        table_add(&table, number(&table, "%+.2f", fit.per_fault.value));
        table_add(&table, number(&table, "%+.2f", fit.per_timer_tick));
        table_add(&table, number(&table, "%.1f", fit.residual));
    }
    table_finish(&table, terminal);
    array_each (counter, &calibration->counters) {
        if (counter->missing)
            continue;
        struct counter_fit fit = calibration_fit(calibration, counter);
        fputc('\n', terminal->out);
        calibration_plot(terminal, counter, &fit);
    }
}

static void print_checks(const struct terminal *terminal, const struct calibration *calibration)
{
    static const struct column columns[] = {{"check", COLUMN_TEXT},
                                            {"known", COLUMN_NUMBER},
                                            {"counted", COLUMN_NUMBER},
                                            {"verdict", COLUMN_TEXT}};
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    array_each (check, &calibration->checks) {
        const char *verdict = check->measured.count == check->expected ? "agrees" : "DIFFERS";
        table_add(&table, check->what);
        table_add(&table, grouped(check->expected).text);
        table_add(&table, count_or_missing(&table, &check->measured));
        table_add(&table, check->measured.missing ? "-" : verdict);
    }
    table_finish(&table, terminal);
}

static void print_clocks(const struct terminal *terminal, const struct calibration *calibration)
{
    static const struct column columns[] = {{"clock, on the same work", COLUMN_TEXT},
                                            {"median", COLUMN_NUMBER},
                                            {"min", COLUMN_NUMBER},
                                            {"max", COLUMN_NUMBER},
                                            {"spread", COLUMN_NUMBER}};
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    array_each (clock, &calibration->clocks) {
        const struct figure *seconds = &clock->seconds;
        table_add(&table, clock->name);
        table_add(&table, number(&table, "%.6f", seconds->value));
        table_add(&table, number(&table, "%.6f", seconds->low));
        table_add(&table, number(&table, "%.6f", seconds->high));
        table_add(&table,
                  number(&table, "%.1f%%", 100 * (seconds->high - seconds->low) / seconds->value));
    }
    table_finish(&table, terminal);
    if (!calibration->timer_rate.missing)
        fprintf(terminal->out, "\nThe timer ticks %.0f times a second on a busy processor.\n",
                calibration->timer_rate.value);
}

static void print_program_sentence(FILE *out, const struct calibration *calibration)
{
    struct program_error error;
    if (!calibration->counters.count ||
        !program_error(calibration, calibration->counters.items, &error))
        return;
    char *command = text_command_abridged(&calibration->native);
    if (!isnan(error.observed))
        terminal_say(out, "%s ran exactly %s instructions, and the PMU is off by %+.0f.", command,
                     grouped(error.exact.count).text, error.observed);
    else if (!error.exact.missing)
        terminal_say(out,
                     "%s ran exactly %s instructions; there is no PMU count to set beside that.",
                     command, grouped(error.exact.count).text);
    else if (!error.pmu.missing)
        terminal_say(
            out, "%s ran %s instructions by the PMU; there is no exact count to set beside that.",
            command, grouped(error.pmu.count).text);
    free(command);
}

static void print_program(const struct terminal *terminal, const struct calibration *calibration)
{
    static const struct column columns[] = {{"the program's", COLUMN_TEXT},
                                            {"exact", COLUMN_NUMBER},
                                            {"pmu", COLUMN_NUMBER},
                                            {"error", COLUMN_NUMBER},
                                            {"predicted", COLUMN_NUMBER | COLUMN_OPTIONAL}};
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    print_program_sentence(terminal->out, calibration);
    fputc('\n', terminal->out);
    array_each (counter, &calibration->counters) {
        struct program_error error;
        if (!program_error(calibration, counter, &error))
            continue;
        table_add(&table, counter->name);
        table_add(&table, count_or_missing(&table, &error.exact));
        table_add(&table, count_or_missing(&table, &error.pmu));
        table_add(&table, number(&table, "%+.0f", error.observed));
        table_add(&table, number(&table, "%+.0f", error.predicted));
    }
    table_finish(&table, terminal);
    if (calibration->native.exit_status)
        terminal_say(terminal->out, "The program exited with status %d.",
                     calibration->native.exit_status);
    array_each (warning, &calibration->native.warnings)
        terminal_say(terminal->out, "warning: %s", *warning);
    fputc('\n', terminal->out);
}

/* Each reason once, since one cause usually takes several figures away. */
static void print_reason(FILE *out, text_array *printed, const char *reason)
{
    if (!reason)
        return;
    array_each (earlier, printed)
        if (strcmp(*earlier, reason) == 0)
            return;
    if (!printed->count)
        fputc('\n', out);
    array_push(printed, reason);
    terminal_say(out, "missing: %s", reason);
}

void calibration_text(FILE *out, const struct calibration *calibration)
{
    struct terminal terminal = terminal_for(out);
    if (calibration->native.command.count)
        print_program(&terminal, calibration);
    print_sentence(out, calibration);
    fputc('\n', out);
    print_counters(&terminal, calibration);
    fputc('\n', out);
    print_checks(&terminal, calibration);
    fputc('\n', out);
    print_clocks(&terminal, calibration);

    text_array reasons = {0};
    array_each (counter, &calibration->counters)
        print_reason(out, &reasons, counter->missing);
    array_each (check, &calibration->checks)
        print_reason(out, &reasons, check->measured.missing);
    print_reason(out, &reasons, calibration->timer_rate.missing);
    print_reason(out, &reasons, calibration->why_not_exact);
    array_free(&reasons);
}
