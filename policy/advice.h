/* The words for a denial, shared by the monitor and the command so that the two cannot disagree. */
#ifndef LZBOX_POLICY_ADVICE_H
#define LZBOX_POLICY_ADVICE_H

#include "abi/operation.h"
#include "policy/policy.h"

#define ADVICE_32_BIT                                                                                        \
    "it is a 32-bit program, which lzbox cannot confine; use a 64-bit build, or run it without lzbox"
#define ADVICE_PTRACE                                                                                        \
    "no profile can allow ptrace, which debuggers and LeakSanitizer need; attach a debugger from outside, "  \
    "and for LeakSanitizer pass --env LSAN_OPTIONS=detect_leaks=0"

struct question {
    enum operation op;
    const char *target; /* a real path, an address in the form of a rule, or a call's name; not escaped */
    size_t length;      /* an abstract name may hold NULs */
};

const char *operation_name(enum operation op);

/* The key of the profile, and the name of the option, whose rules allow an operation. */
const char *operation_key(enum operation op);

/* The right that an operation on a file needs. OP_STAT gets the least one that makes a name visible. */
uint32_t operation_right(enum operation op);

/* These cut what does not fit, end the text with a NUL, and return its length. */

/* The pattern that matches just this name. It holds no quote and nothing unprintable. */
size_t advice_pattern(char *text, size_t size, const char *name, size_t length);

/* Says that no rule allows the operation, and how to add this one, which may be its target or be wider. */
size_t advice_remedy(char *text, size_t size, enum operation op, const char *rule, bool is_target);

/* Names the rule that denies it, or if that is NULL, the line that would allow it. */
size_t advice_reason(char *text, size_t size, struct question question, const char *denied_by);

/* True if a rule means the same without quotes, to a shell and to YAML. */
bool advice_is_plain(const char *rule);

#endif
