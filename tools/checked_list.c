#include "tools/checked_list.h"

#include "runtime/string.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define BLANKS " \t\r\n"

static const char *const KINDS[] = {
    [CHECKED_WRPKRU] = "wrpkru",
    [CHECKED_XRSTOR] = "xrstor",
    [CHECKED_SYSCALL] = "syscall",
};

const char *checked_kind_name(enum checked_kind kind)
{
    return KINDS[kind];
}

static void parse_line(struct checked_list *list, char *text, size_t line)
{
    char *rest = NULL;

    text[strcspn(text, "#")] = '\0';
    const char *word = strtok_r(text, BLANKS, &rest);
    if (word == NULL)
        return;
    const char *name = strtok_r(NULL, BLANKS, &rest);

    size_t kind = 0;
    while (kind < COUNT_OF(KINDS) && strcmp(word, KINDS[kind]) != 0)
        kind++;
    if (kind == COUNT_OF(KINDS) || name == NULL || strlen(name) >= CHECKED_NAME_MAX ||
        strtok_r(NULL, BLANKS, &rest) != NULL)
        errx(EXIT_FAILURE, "%s:%zu: expected wrpkru, xrstor or syscall, and one name", list->path, line);
    if (list->count == CHECKED_MAX)
        errx(EXIT_FAILURE, "%s:%zu: more than %d entries", list->path, line, CHECKED_MAX);

    struct checked_entry *entry = &list->entries[list->count++];
    *entry = (struct checked_entry){.kind = (enum checked_kind)kind, .line = line};
    memcpy(entry->name, name, strlen(name) + 1);
}

void checked_list_read(struct checked_list *list, const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t capacity = 0;

    if (file == NULL)
        err(EXIT_FAILURE, "%s", path);
    list->path = path;
    list->count = 0;
    for (size_t line = 1; getline(&text, &capacity, file) >= 0; line++)
        parse_line(list, text, line);
    if (ferror(file))
        err(EXIT_FAILURE, "%s", path);
    free(text);
    fclose(file);
}
