#include "render/remarks.h"

#include <string.h>

#include "render/terminal.h"

static struct remark *find_or_add(remark_array *remarks, const char *text)
{
    array_each (remark, remarks)
        if (strcmp(remark->text, text) == 0)
            return remark;
    array_push(remarks, (struct remark){.text = text});
    return array_last(remarks);
}

void remarks_add(remark_array *remarks, const char *name, const char *text)
{
    if (!text)
        return;
    struct remark *remark = find_or_add(remarks, text);
    array_each (known, &remark->names)
        if (strcmp(*known, name) == 0)
            return;
    array_push(&remark->names, name);
}

void remarks_finish(remark_array *remarks, FILE *out, const char *label)
{
    struct arena arena = {0};
    array_each (remark, remarks) {
        const char *names = "";
        array_each (name, &remark->names)
            names = arena_printf(&arena, "%s%s%s", names, *names ? ", " : "", *name);
        fputc('\n', out);
        terminal_say(out, "%s: %s", label, names);
        terminal_say(out, "  %s", remark->text);
        array_free(&remark->names);
    }
    array_free(remarks);
    arena_free(&arena);
}
