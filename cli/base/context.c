#include "cli/base/context.h"

#include "runtime/printable.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Small allocations are cut from blocks, which spares a start most of its calls to malloc. Under a sanitizer
 * each has a block of its own, so that every bound is seen. */
#ifndef __has_feature
#define __has_feature(feature) 0 /* NOLINT(bugprone-reserved-identifier) */
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
static const size_t small_limit = 0;
#else
static const size_t small_limit = 256;
#endif
#define BLOCK_SIZE 1008U /* with its header, the most that glibc keeps in a thread's cache */

struct allocation {
    struct allocation *next;
    max_align_t data[];
};

static _Noreturn void out_of_memory(void)
{
    fputs("lzbox: out of memory\n", stderr);
    exit(EXIT_UNUSABLE);
}

static void *adopt(struct context *context, struct allocation *allocation)
{
    if (allocation == NULL)
        out_of_memory();
    allocation->next = context->allocations;
    context->allocations = allocation;
    return allocation->data;
}

void *allocate(struct context *context, size_t size)
{
    if (size >= small_limit)
        return adopt(context, calloc(1, sizeof(struct allocation) + size));
    const size_t rounded = (size | (_Alignof(max_align_t) - 1)) + 1;
    if (rounded > context->room) {
        context->block = adopt(context, malloc(sizeof(struct allocation) + BLOCK_SIZE));
        context->room = BLOCK_SIZE;
    }
    context->room -= rounded;
    return memset(context->block + context->room, 0, rounded);
}

static void leave_text(void *text)
{
    (void)text;
}

void context_free(struct context *context)
{
    tdestroy(context->shared_texts, leave_text);
    while (context->allocations != NULL) {
        struct allocation *next = context->allocations->next;
        free(context->allocations);
        context->allocations = next;
    }
    *context = (struct context){0};
}

char *copy_text(struct context *context, const char *text, size_t length)
{
    return memcpy(allocate(context, length + 1), text, length);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

const char *share_text(struct context *context, const char *text)
{
    const char *const *found = tfind(text, &context->shared_texts, compare_texts);
    if (found == NULL)
        found = tsearch(copy_text(context, text, strlen(text)), &context->shared_texts, compare_texts);
    if (found == NULL)
        out_of_memory();
    return *found;
}

bool scratch_finish(struct context *context, struct context *scratch, bool succeeded)
{
    if (!succeeded && scratch->error != NULL)
        context->error = copy_text(context, scratch->error, strlen(scratch->error));
    context_free(scratch);
    return succeeded;
}

__attribute__((format(printf, 2, 0))) static char *format_list(struct context *context, const char *pattern,
                                                               va_list arguments)
{
    char *text = NULL;
    const int length = vasprintf(&text, pattern, arguments);
    if (length < 0)
        out_of_memory();
    char *copy = copy_text(context, text, (size_t)length);
    free(text);
    return copy;
}

char *format(struct context *context, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text = format_list(context, pattern, arguments);
    va_end(arguments);
    return text;
}

void set_error(struct context *context, const struct origin *origin, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    const char *text = format_list(context, pattern, arguments);
    va_end(arguments);
    if (origin == NULL)
        context->error = text;
    else if (origin->line == 0)
        context->error = format(context, "%s: %s", origin->name, text);
    else
        context->error = format(context, "%s:%u:%u: %s", origin->name, origin->line, origin->column, text);
}

const char *printable(struct context *context, const char *text)
{
    text_buffer result = {0};
    append_text(context, &result, "", 0);
    for (const char *end = text + strlen(text); text < end;) {
        const size_t count = printable_length((const uint8_t *)text, (size_t)(end - text));
        if (count == 0)
            append_text(context, &result, format(context, "\\x%02x", (uint8_t)*text++), 4);
        append_text(context, &result, text, count);
        text += count;
    }
    return result.items;
}

const char *origin_text(struct context *context, const struct origin *origin)
{
    return printable(context,
                     origin->line == 0 ? origin->name : format(context, "%s:%u", origin->name, origin->line));
}

void report_error(struct context *context)
{
    fprintf(stderr, "lzbox: %s\n", printable(context, context->error));
}

void *reserve(struct context *context, void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (items != NULL && needed <= *capacity)
        return items;
    /* Most texts then never move. */
    const size_t least = item_size == 1 ? 63 : 0;
    const size_t count = 2 * needed > least ? 2 * needed : least;
    void *larger = allocate(context, count * item_size);
    if (items != NULL)
        memcpy(larger, items, *capacity * item_size);
    *capacity = count;
    return larger;
}

void append_text(struct context *context, text_buffer *buffer, const char *text, size_t length)
{
    buffer->items = reserve(context, buffer->items, &buffer->capacity, buffer->count + length + 1, 1);
    memcpy(buffer->items + buffer->count, text, length);
    buffer->count += length;
    buffer->items[buffer->count] = '\0';
}

const char *join_texts(struct context *context, const string_list *texts, const char *separator)
{
    text_buffer joined = {0};
    append_text(context, &joined, "", 0);
    for (size_t i = 0; i < texts->count; i++) {
        append_text(context, &joined, separator, i > 0 ? strlen(separator) : 0);
        append_text(context, &joined, texts->items[i], strlen(texts->items[i]));
    }
    return joined.items;
}

bool append_file(struct context *context, text_buffer *buffer, int fd, size_t limit)
{
    char block[8192];
    while (buffer->count <= limit) {
        const ssize_t length = TEMP_FAILURE_RETRY(read(fd, block, sizeof block));
        if (length < 0)
            return false;
        append_text(context, buffer, block, (size_t)length);
        if (length == 0)
            break;
    }
    return true;
}

const char *read_regular_file(struct context *context, const char *path, size_t limit, text_buffer *contents,
                              uint64_t *links)
{
    struct stat status = {0};
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return strerror(errno);
    const char *problem = NULL;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        problem = "it is not a regular file";
    else if (!append_file(context, contents, fd, limit))
        problem = strerror(errno);
    else if (contents->count > limit)
        problem = format(context, "it is larger than %zu MiB", limit >> 20);
    close(fd);
    if (links != NULL)
        *links = status.st_nlink;
    return problem;
}

bool write_text(int fd, const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(fd, text, left));
        if (count <= 0)
            return false;
        text += count;
        left -= (size_t)count;
    }
    return true;
}
