/* The profile's verdict on a name, as this process spells it. */
#ifndef LZBOX_MONITOR_JUDGE_H
#define LZBOX_MONITOR_JUDGE_H

#include "policy/policy.h"

struct path_verdict judge_name(const char *name, size_t length);

/* For a name that was read from a descriptor, whose file may have been removed or may never have had one. */
struct path_verdict judge_descriptor_name(const char *name, size_t length);

/* The length of such a name without the kernel's " (deleted)". */
size_t undeleted_length(const char *name, size_t length);

/* Reports that `needed`, which is one right, is lacking. Returns -EACCES. */
int64_t deny_name(uint32_t needed, const char *name, const char *denied_by);

#endif
