#include "counters/formula.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "counters/core/catalog.h"

enum {
    DEEPEST_NESTING = 64
};

struct parser {
    struct formula *formula;
    const char *text, *next;
    unsigned depth;
};

static bool parse_sum(struct parser *parser);

static char peek(struct parser *parser)
{
    parser->next += strspn(parser->next, " \t\n");
    return *parser->next;
}

static bool refuse(struct parser *parser, const char *problem)
{
    parser->formula->problem = problem;
    parser->formula->position = (size_t)(parser->next - parser->text);
    return false;
}

static bool accept(struct parser *parser, char symbol)
{
    if (peek(parser) != symbol)
        return false;
    parser->next++;
    return true;
}

static bool emit(struct parser *parser, struct formula_step step)
{
    array_push(&parser->formula->steps, step);
    return true;
}

static bool emit_operation(struct parser *parser, char operation)
{
    return emit(parser, (struct formula_step){.operation = operation});
}

static size_t word_length(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_.:", text[length])))
        length++;
    return length;
}

static bool is_portable_event(const char *text, size_t length)
{
    char name[64] = "";

    strncat(name, text, length < sizeof name ? length : sizeof name - 1);
    name[strcspn(name, ":")] = '\0';
    return catalog_event(name) != NULL;
}

/* A hyphen belongs to a name only if that makes an event that we know. */
static size_t name_length(const char *text)
{
    enum {
        MOST_HYPHENS = 3
    };
    size_t best = word_length(text), length = best;

    for (int i = 0; i < MOST_HYPHENS && text[length] == '-' && !memchr(text, ':', length); i++) {
        length += 1 + word_length(text + length + 1);
        if (is_portable_event(text, length))
            best = length;
    }
    return best;
}

static bool parse_closing(struct parser *parser)
{
    return accept(parser, ')') || refuse(parser, "expected an operator or ')'");
}

static bool parse_call(struct parser *parser, const char *name, const char *start)
{
    if (strcmp(name, "min") != 0 && strcmp(name, "max") != 0) {
        parser->next = start;
        return refuse(parser, "the only functions are min and max");
    }
    return parse_sum(parser) && (accept(parser, ',') || refuse(parser, "expected ','")) &&
           parse_sum(parser) && parse_closing(parser) &&
           emit_operation(parser, name[1] == 'i' ? '<' : '>');
}

static bool parse_name(struct parser *parser)
{
    struct formula *formula = parser->formula;
    const char *start = parser->next;
    size_t length = name_length(start), index = 0;
    const char *name = arena_text(&formula->arena, start, length);

    parser->next += length;
    if (accept(parser, '('))
        return parse_call(parser, name, start);
    while (index < formula->names.count && strcmp(formula->names.items[index].text, name) != 0)
        index++;
    if (index == formula->names.count)
        array_push(&formula->names, (struct formula_name){name, (size_t)(start - parser->text)});
    return emit(parser, (struct formula_step){'$', .name = index});
}

static bool parse_number(struct parser *parser)
{
    char *end;
    double number = strtod(parser->next, &end);

    if (end == parser->next || !isfinite(number))
        return refuse(parser, "not a number that tare can hold");
    parser->next = end;
    return emit(parser, (struct formula_step){'#', .number = number});
}

static bool parse_operand(struct parser *parser)
{
    unsigned char first = (unsigned char)peek(parser);
    bool parsed;

    if (++parser->depth > DEEPEST_NESTING)
        return refuse(parser, "nested too deeply");
    if (accept(parser, '-'))
        parsed = parse_operand(parser) && emit_operation(parser, '~');
    else if (accept(parser, '('))
        parsed = parse_sum(parser) && parse_closing(parser);
    else if (isdigit(first) || first == '.')
        parsed = parse_number(parser);
    else if (isalpha(first) || first == '_')
        parsed = parse_name(parser);
    else
        parsed = refuse(parser, "expected an event, a number or '('");
    parser->depth--;
    return parsed;
}

static bool parse_chain(struct parser *parser, const char *operations,
                        bool (*parse_part)(struct parser *))
{
    if (!parse_part(parser))
        return false;
    while (peek(parser) && strchr(operations, *parser->next)) {
        char operation = *parser->next++;
        if (!parse_part(parser))
            return false;
        emit_operation(parser, operation);
    }
    return true;
}

static bool parse_product(struct parser *parser)
{
    return parse_chain(parser, "*/", parse_operand);
}

static bool parse_sum(struct parser *parser)
{
    return parse_chain(parser, "+-", parse_product);
}

bool formula_parse(struct formula *formula, const char *text)
{
    struct parser parser = {formula, text, text, 0};

    *formula = (struct formula){0};
    return parse_sum(&parser) && (!peek(&parser) || refuse(&parser, "expected +, -, * or /"));
}

static double apply(char operation, double a, double b)
{
    if (!isfinite(a) || !isfinite(b))
        return NAN;
    switch (operation) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return b == 0 ? NAN : a / b;
    case '<':
        return a < b ? a : b;
    default:
        return a > b ? a : b;
    }
}

double formula_evaluate(const struct formula *formula, const double *values)
{
    double *stack = xcalloc(formula->steps.count + 1, sizeof *stack), *top = stack;

    array_each (step, &formula->steps) {
        if (step->operation == '#' || step->operation == '$') {
            *++top = step->operation == '#' ? step->number : values[step->name];
        } else if (step->operation == '~') {
            *top = -*top;
        } else {
            top--;
            *top = apply(step->operation, top[0], top[1]);
        }
    }
    double result = *top;
    free(stack);
    return isfinite(result) ? result : NAN;
}

void formula_free(struct formula *formula)
{
    array_free(&formula->names);
    array_free(&formula->steps);
    arena_free(&formula->arena);
}
