/* The monitor's one way to ask the policy, and all that follows from a denial: the report, --permissive,
 * --learn and `on_violation`. No handler knows of those, or of the two policies in the settings.
 *
 * A handler calls `enforce`, and goes on if that returns 0. Where a denial needs preparing, it calls `decide`
 * first, and takes its fast path for ALLOWED alone. Neither takes a lock, unless a line is written. */
#ifndef LZBOX_MONITOR_REPORTS_DECISION_H
#define LZBOX_MONITOR_REPORTS_DECISION_H

#include "policy/decide.h"

/* The domain whose call this thread is serving, or NULL. All below answers for that domain. */
const struct domain *calling_domain(void);

/* True if that domain's own rules decide the operation, and not the program's. */
bool has_own_rules(enum operation op);

/* The policy as the profile has it, whatever --permissive lets pass. */
const struct policy *policy_requested(void);

/* Reports nothing. `access` holds the rights that the sandbox has in fact, also under --permissive. */
struct verdict decide(enum operation op, const struct target *target);

/* Reports all but ALLOWED. Returns 0 if the operation may go on, and else its negative errno. Under
 * `on_violation: kill` it may not return. */
int64_t enforce(enum operation op, const struct target *target);

/* The bits of enum access that a path has in fact. A safety check may rest on these. */
uint32_t access_of(const char *name, size_t length, bool from_descriptor);

/* True if the rules let the program read that name, and the sandbox cannot put another file there. */
bool is_fixed_name(const char *name, size_t length);

/* The policy that holds in fact, for what is no question about one target. A safety check may rest on it. */
const struct policy *policy_in_force(void);

/* For what no rule can allow. The pattern gives what was tried, and `why` the reason. Returns -error. */
__attribute__((format(printf, 3, 4))) int64_t refuse(int32_t error, const char *why, const char *what, ...);

#endif
