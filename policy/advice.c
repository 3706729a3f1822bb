#include "policy/advice.h"

#include "runtime/printable.h"
#include "runtime/string.h"

#define RULE_SHOWN 1200

static const struct {
    char name[8], section[9], key[8];
    uint32_t right;
} operations[] = {
    [OP_READ] = {"read", "files", "read", ACCESS_READ},
    [OP_WRITE] = {"write", "files", "write", ACCESS_WRITE},
    [OP_EXEC] = {"exec", "files", "exec", ACCESS_EXEC},
    [OP_LIST] = {"list", "files", "list", ACCESS_LIST},
    [OP_STAT] = {"stat", "files", "list", ACCESS_LIST},
    [OP_BIND] = {"bind", "network", "bind", 0},
    [OP_CONNECT] = {"connect", "network", "connect", 0},
    [OP_SYSCALL] = {"syscall", "syscalls", "allow", 0},
    [OP_SYMLINK] = {"symlink", "", "", 0},
    [OP_LINK] = {"link", "", "", 0},
    [OP_RENAME] = {"rename", "", "", 0},
};

const char *operation_name(enum operation op)
{
    return operations[op].name;
}

const char *operation_key(enum operation op)
{
    return operations[op].key;
}

uint32_t operation_right(enum operation op)
{
    return operations[op].right;
}

struct output {
    char *text;
    size_t size, length;
};

static void put_bytes(struct output *out, const char *bytes, size_t count)
{
    for (size_t i = 0; i < count && out->length + 1 < out->size; i++)
        out->text[out->length++] = bytes[i];
    out->text[out->length] = '\0';
}

static void put(struct output *out, const char *text)
{
    put_bytes(out, text, strlen(text));
}

static bool is_among(char letter, const char *letters)
{
    while (*letters != '\0' && *letters != letter)
        letters++;
    return *letters != '\0';
}

/* No rule can hold a NUL, which only an abstract name can have. */
static void put_code(struct output *out, uint8_t byte)
{
    static const char digits[] = "0123456789abcdef";
    const char code[] = {'\\', 'x', digits[byte >> 4], digits[byte & 15], '\0'};
    put(out, byte == 0 ? "?" : code);
}

size_t advice_pattern(char *text, size_t size, const char *name, size_t length)
{
    struct output out = {text, size, 0};
    put(&out, "");
    for (size_t at = 0; at < length;) {
        const size_t count = printable_length((const uint8_t *)name + at, length - at);
        if (count == 0 || name[at] == '\'' || (name[at] == ' ' && at + 1 == length)) {
            put_code(&out, (uint8_t)name[at++]);
            continue;
        }
        if (is_among(name[at], "*?[]\\{"))
            put(&out, "\\");
        put_bytes(&out, name + at, count);
        at += count;
    }
    return out.length;
}

bool advice_is_plain(const char *rule)
{
    for (const char *at = rule; *at != '\0'; at++) {
        const bool is_letter = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';
        if (!is_letter && !is_among(*at, "0123456789/._-+@") && (*at != ':' || at[1] == '\0'))
            return false;
    }
    return true;
}

static void put_rule(struct output *out, const char *rule)
{
    const char *quote = advice_is_plain(rule) ? "" : "'";
    put(out, quote);
    put(out, rule);
    put(out, quote);
}

size_t advice_remedy(char *text, size_t size, enum operation op, const char *rule, bool is_target)
{
    struct output out = {text, size, 0};
    put(&out, "no rule allows it; add ");
    put_rule(&out, is_target && advice_is_plain(rule) ? "it" : rule);
    put(&out, " to ");
    put(&out, operations[op].section);
    put(&out, ".");
    put(&out, operations[op].key);
    if (op != OP_SYSCALL) {
        put(&out, " or pass --");
        put(&out, operations[op].key);
        put(&out, " ");
        put_rule(&out, rule);
    }
    return out.length;
}

size_t advice_reason(char *text, size_t size, struct question question, const char *denied_by)
{
    struct output out = {text, size, 0};
    if (denied_by != NULL) {
        put(&out, "denied by ");
        put(&out, denied_by);
        return out.length;
    }
    char rule[RULE_SHOWN];
    if (question.target[0] == '/' || strncmp(question.target, "unix:", 5) == 0)
        advice_pattern(rule, sizeof rule, question.target, question.length);
    else
        put_bytes(&(struct output){rule, sizeof rule, 0}, question.target, question.length);
    return advice_remedy(text, size, question.op, rule, true);
}
