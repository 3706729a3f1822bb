#include "cli/supervisor/varying_name.h"

#include "policy/advice.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define RANDOM_LEAST 6 /* letters, as from mkstemp */
#define RANDOM_USUAL 8 /* as from Python */
#define UUID_LENGTH 36
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

const char *proposal_literal(struct context *context, const char *name, size_t length)
{
    const size_t size = 4 * length + 1;
    char *text = allocate(context, size);
    advice_pattern(text, size, name, length);
    return text;
}

struct run {
    size_t start, length;
};

static struct run uuid_part(const char *name)
{
    for (const char *at = name; *at != '\0'; at++)
        if (strspn(at, HEX_DIGITS "-") >= UUID_LENGTH && fnmatch("????????"
                                                                 "-????"
                                                                 "-????"
                                                                 "-????"
                                                                 "-*",
                                                                 at, 0) == 0)
            return (struct run){(size_t)(at - name), UUID_LENGTH};
    return (struct run){0};
}

/* The last run of letters that is long enough, less a prefix that stands right before the random ones. */
static struct run random_part(const char *name)
{
    struct run run = uuid_part(name);
    if (run.length > 0)
        return run;
    for (size_t at = 0, length = 0; name[at] != '\0'; at += length > 0 ? length : 1) {
        for (length = 0; isalnum((uint8_t)name[at + length]) || name[at + length] == '_';)
            length++;
        if (length >= RANDOM_LEAST)
            run = (struct run){at, length};
    }
    const char *text = name + run.start;
    const size_t word = strspn(text, LOWER_CASE);
    if (run.length == 0 || strspn(text, HEX_DIGITS) >= run.length)
        return run;
    if (word < run.length && strspn(text + word, DIGITS) == run.length - word &&
        run.length - word > RANDOM_LEAST)
        return (struct run){run.start + word, run.length - word}; /* as from Go and Java */
    if (run.start > 1)
        return run;
    size_t prefix = run.length > RANDOM_USUAL ? run.length - RANDOM_USUAL : 0;
    if ((strncmp(text, "tmp", 3) == 0 || strncmp(text, "sed", 3) == 0) && run.length > RANDOM_USUAL)
        prefix = 3;
    return (struct run){run.start + prefix, run.length - prefix};
}

/* A word has at most a capital at its start and a short number at its end. */
static bool reads_like_word(const char *text, size_t length)
{
    size_t at = isupper((uint8_t)*text) ? 1 : 0;
    at += strspn(text + at, LOWER_CASE "_");
    const size_t digits = strspn(text + at, DIGITS);
    return at >= length || (at + digits >= length && digits < 4);
}

bool name_is_temporary(const char *name, enum creation creation)
{
    const struct run run = random_part(name);
    const bool says_so = strstr(name, "tmp") != NULL || strstr(name, "temp") != NULL;
    if (run.length == 0 || creation == NOT_CREATED)
        return false;
    if (creation == CREATED_AS_MKSTEMP || run.length == UUID_LENGTH ||
        (creation == CREATED_PRIVATE && strncmp(name, "tmp", 3) == 0))
        return true;
    if (creation == CREATED_PRIVATE)
        return strspn(name + run.start, LOWER_CASE "_") < run.length;
    return (says_so || creation == CREATED_EXCLUSIVELY) && !reads_like_word(name + run.start, run.length);
}

const char *name_temporary_pattern(struct context *context, const char *name)
{
    const struct run run = random_part(name);
    const char *rest = name + run.start + run.length;
    const bool is_number = strspn(name + run.start, DIGITS) == run.length && run.length != RANDOM_LEAST;
    const char *wildcards = is_number ? "*" : memset(allocate(context, run.length + 1), '?', run.length);
    return format(context, "%s%s%s", proposal_literal(context, name, run.start),
                  is_number && run.start == 0 ? ANY_NUMBER : wildcards,
                  proposal_literal(context, rest, strlen(rest)));
}
