#include "render/calibration.h"
#include "render/json.h"

static void write_slope(struct json *json, const char *key, struct slope slope)
{
    json_begin_object(json, key);
    json_double(json, "value", slope.value);
    json_double(json, "standard_error", slope.standard_error);
    json_end_object(json);
}

static void write_trials(struct json *json, const struct counter_trials *counter)
{
    json_begin_array(json, "runs");
    array_each (trial, &counter->trials) {
        json_begin_object(json, NULL);
        json_count(json, "expected", trial->expected);
        json_count(json, "measured", trial->measured);
        json_double(json, "seconds", trial->seconds);
        json_double(json, "page_faults", trial->faults);
        json_double(json, "interrupts", trial->interrupts);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_counter(struct json *json, const struct calibration *calibration,
                          const struct counter_trials *counter)
{
    json_begin_object(json, NULL);
    json_text(json, "name", counter->name);
    json_text(json, "source", figure_source_name(counter->source));
    if (counter->missing) {
        json_text(json, "verdict", NULL);
        json_text(json, "missing", counter->missing);
    } else {
        struct counter_fit fit = calibration_fit(calibration, counter);
        json_text(json, "verdict", counter_verdict_name(fit.verdict));
        json_double(json, "constant", fit.constant);
        write_slope(json, "per_second", fit.per_second);
        write_slope(json, "per_fault", fit.per_fault);
        write_slope(json, "per_interrupt", fit.per_interrupt);
        json_double(json, "per_timer_tick", fit.per_timer_tick);
        json_double(json, "residual", fit.residual);
        write_trials(json, counter);
    }
    json_end_object(json);
}

static void write_check(struct json *json, const struct known_check *check)
{
    json_begin_object(json, NULL);
    json_text(json, "name", check->name);
    json_count(json, "expected", check->expected);
    json_figure(json, "measured", &check->measured);
    if (check->measured.missing)
        json_text(json, "ok", NULL);
    else
        json_bool(json, "ok", check->measured.count == check->expected);
    json_end_object(json);
}

static void write_program(struct json *json, const struct calibration *calibration)
{
    json_begin_object(json, "program");
    json_texts(json, "command", &calibration->native.command);
    json_signed(json, "exit", calibration->native.exit_status);
    json_texts(json, "warnings", &calibration->native.warnings);
    json_begin_object(json, "totals");
    array_each (counter, &calibration->counters) {
        struct program_error error;
        if (!program_error(calibration, counter, &error))
            continue;
        json_begin_object(json, counter->name);
        json_figure(json, "exact", &error.exact);
        json_figure(json, "pmu", &error.pmu);
        json_double(json, "error", error.observed);
        json_double(json, "predicted_error", error.predicted);
        json_end_object(json);
    }
    json_end_object(json);
    json_end_object(json);
}

void calibration_json(FILE *out, const struct calibration *calibration)
{
    struct json json = {.out = out};
    json_begin_document(&json, "calibrate");
    json_figure(&json, "timer_interrupts_per_second", &calibration->timer_rate);
    json_begin_array(&json, "counters");
    array_each (counter, &calibration->counters)
        write_counter(&json, calibration, counter);
    json_end_array(&json);
    json_begin_array(&json, "checks");
    array_each (check, &calibration->checks)
        write_check(&json, check);
    json_end_array(&json);
    json_begin_object(&json, "clocks");
    array_each (clock, &calibration->clocks)
        json_figure(&json, clock->name, &clock->seconds);
    json_end_object(&json);
    if (calibration->native.command.count)
        write_program(&json, calibration);
    json_end_object(&json);
}
