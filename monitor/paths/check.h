/* The profile's verdict on a name, as this process spells it. */
#ifndef LZBOX_MONITOR_PATHS_CHECK_H
#define LZBOX_MONITOR_PATHS_CHECK_H

#include "policy/advice.h"

struct path_verdict check_name(const char *name, size_t length);

/* For a name that was read from a descriptor, whose file may have been removed or may never have had one. */
struct path_verdict check_descriptor_name(const char *name, size_t length);

/* The length of such a name without the kernel's " (deleted)". */
size_t undeleted_length(const char *name, size_t length);

enum sight check_sight(const char *name, size_t length);

/* Reports the denial, and returns -EACCES. `link_rule` is NULL, or the rule that denies a link on the way. */
int64_t deny_name(enum operation op, const char *name, const char *link_rule);

/* True if the profile lacks the right, and only --permissive lets the operation go on. */
bool would_deny(enum operation op, const char *name);

/* Reports the operation if that is so. */
void report_would_deny(enum operation op, const char *name);

#endif
