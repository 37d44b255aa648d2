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

    fprintf(out, "%s\n\n", diagnosis->summary);
    array_each (check, &diagnosis->checks) {
        terminal_style(&terminal, check->ok ? STYLE_PLAIN : STYLE_STRONG);
        fprintf(out, "%s  %-*s", check->ok ? "ok" : "NO", NAME_COLUMNS, check->name);
        terminal_style(&terminal, STYLE_PLAIN);
        text_line(out, " %s", check->detail);
        if (check->fix)
            text_line(out, "    %*s fix: %s", NAME_COLUMNS, "", check->fix);
    }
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
