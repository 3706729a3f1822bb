#include "cli/profile/syntax_error.h"

#include <string.h>

static struct origin origin_of_offset(struct origin origin, const char *text, size_t offset)
{
    origin.line = origin.column = 1;
    for (size_t i = 0; i < offset; i++) {
        origin.line += text[i] == '\n';
        origin.column = text[i] == '\n' ? 1 : origin.column + 1;
    }
    return origin;
}

static const char *line_text(struct context *context, const char *text, size_t length, uint32_t number)
{
    const char *line = copy_text(context, text, length);
    for (; number > 1 && *line != '\0'; line++)
        number -= *line == '\n';
    return copy_text(context, line, strcspn(line, "\n"));
}

static const char *likely_cause(const char *line)
{
    if (strstr(line, "\\") != NULL && strchr(line, '"') != NULL)
        return "; a backslash needs single quotes";
    if (strstr(line, "${") != NULL || strchr(line, '*') != NULL || strstr(line, ":[") != NULL)
        return "; put quotes around a value that holds ${...}, * or [...]";
    return strchr(line, '@') != NULL ? "; put quotes around a value that starts with @" : "";
}

void set_syntax_error(struct context *context, const struct origin *file, const yaml_parser_t *parser,
                      const char *text, size_t length)
{
    const char *problem = parser->problem != NULL ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR) {
        const size_t offset = parser->problem_offset < length ? parser->problem_offset : length;
        const struct origin origin = origin_of_offset(*file, text, offset);
        set_error(context, &origin, "%s; a profile is UTF-8 text", problem);
        return;
    }
    struct origin origin = *file;
    origin.line = (uint32_t)parser->problem_mark.line + 1;
    origin.column = (uint32_t)parser->problem_mark.column + 1;
    const char *line = line_text(context, text, length, origin.line);
    if (memchr(line, '\t', strspn(line, " \t-")) != NULL)
        set_error(context, &origin, "a tab cannot indent YAML; use spaces");
    else if (parser->context != NULL)
        set_error(context, &origin, "%s (%s that starts on line %zu)%s", problem, parser->context,
                  parser->context_mark.line + 1, likely_cause(line));
    else
        set_error(context, &origin, "%s%s", problem, likely_cause(line));
}
