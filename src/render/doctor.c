#include "render/doctor.h"

#include "render/json.h"
#include "render/terminal.h"
#include "render/text.h"

enum {
    NAME_COLUMNS = 17
};

/* Not a table, which would shorten a fix to fit the terminal. */
void doctor_text(FILE *out, const struct diagnosis *diagnosis)
{
    struct terminal terminal = terminal_for(out);
    struct arena arena = {0};
    const char *indent = arena_printf(&arena, "    %*s ", NAME_COLUMNS, "");

    terminal_say(out, "%s", diagnosis->summary);
    fputc('\n', out);
    array_each (check, &diagnosis->checks) {
        terminal_style(&terminal, check->ok ? STYLE_PLAIN : STYLE_STRONG);
        terminal_wrap(&terminal,
                      arena_printf(&arena, "%s  %-*s %s", check->ok ? "ok" : "NO", NAME_COLUMNS,
                                   check->name, check->detail),
                      indent);
        terminal_style(&terminal, STYLE_PLAIN);
        if (check->fix)
            terminal_wrap(&terminal, arena_printf(&arena, "%sfix: %s", indent, check->fix), indent);
    }
    arena_free(&arena);
}

void doctor_json(FILE *out, const struct diagnosis *diagnosis)
{
    struct json json = {.out = out};

    json_begin_document(&json, "doctor");
    json_text(&json, "summary", diagnosis->summary);
    json_begin_array(&json, "checks");
    array_each (check, &diagnosis->checks) {
        json_begin_object(&json, NULL);
        json_text(&json, "name", check->name);
        json_bool(&json, "ok", check->ok);
        json_text(&json, "detail", check->detail);
        json_text(&json, "fix", check->fix);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}
