/* What every step of the command shares: memory that is freed all at once, and the one error to report. */
#ifndef LZBOX_CLI_BASE_CONTEXT_H
#define LZBOX_CLI_BASE_CONTEXT_H

#include "abi/exit_codes.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

struct context {
    struct allocation *allocations;
    char *block;        /* the latest block for small allocations */
    size_t room;        /* how many bytes at its start are still free */
    void *shared_texts; /* a tree for tsearch(3) */
    const char *error;
};

/* Where a setting comes from. */
struct origin {
    const char *name;      /* a profile or an option */
    const char *folder;    /* what a relative path starts from; NULL for the working folder */
    uint32_t line, column; /* from 1; 0 for an option */
};

/* Zeroed memory. Ends the process if there is none. */
void *allocate(struct context *context, size_t size) __attribute__((returns_nonnull));
char *copy_text(struct context *context, const char *text, size_t length);
char *format(struct context *context, const char *pattern, ...) PRINTF_LIKE(2);
void context_free(struct context *context);

/* Returns a copy of the text, and the same one each time. */
const char *share_text(struct context *context, const char *text);

/* Frees a context that held the work of one step, and moves its error to `context`. Returns `succeeded`. */
bool scratch_finish(struct context *context, struct context *scratch, bool succeeded);

/* Records the error, after its place unless `origin` is NULL. */
void set_error(struct context *context, const struct origin *origin, const char *pattern, ...) PRINTF_LIKE(3);
#define FAIL(...) (set_error(__VA_ARGS__), false)

/* Writes the error to stderr as one line, with control characters escaped. */
void report_error(struct context *context);
const char *printable(struct context *context, const char *text);

#define LIST_OF(type)                                                                                        \
    struct {                                                                                                 \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                \
        size_t count, capacity;                                                                              \
    }

/* Returns `items`, or a copy, with room for `needed` items. */
void *reserve(struct context *context, void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));

/* The value must not add to the same list. */
#define APPEND(context, list, ...)                                                                           \
    do {                                                                                                     \
        (list)->items = reserve(context, (list)->items, &(list)->capacity, (list)->count + 1,                \
                                sizeof *(list)->items); /* NOLINT(bugprone-sizeof-expression) */             \
        (list)->items[(list)->count] = (__VA_ARGS__);                                                        \
        (list)->count++;                                                                                     \
    } while (0)

typedef LIST_OF(const char *) string_list;
typedef LIST_OF(char) text_buffer;

/* Leaves a NUL after the text, which `count` does not include. */
void append_text(struct context *context, text_buffer *buffer, const char *text, size_t length);

const char *join_texts(struct context *context, const string_list *texts, const char *separator);

/* Reads to the end of the file, or until there is more than `limit`. False with errno set on an error. */
bool append_file(struct context *context, text_buffer *buffer, int fd, size_t limit);

/* Reads a whole file, and counts its names unless `links` is NULL. `limit` is a multiple of 1 MiB. Returns
 * NULL, or what is wrong as a clause. */
const char *read_regular_file(struct context *context, const char *path, size_t limit, text_buffer *contents,
                              uint64_t *links);

/* "FILE:LINE", or the name alone where there is no line. Printable. */
const char *origin_text(struct context *context, const struct origin *origin);

/* Writes all of it. False with errno set on an error. */
bool write_text(int fd, const char *text);

#endif
