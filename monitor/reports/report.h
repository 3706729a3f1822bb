/* Lines on stderr, written only while descriptor 2 is the one that lzbox started with. Each denial and
 * refusal also goes to the keeper, if there is one, every time. */
#ifndef LZBOX_MONITOR_REPORTS_REPORT_H
#define LZBOX_MONITOR_REPORTS_REPORT_H

#include "abi/exit_codes.h"
#include "policy/advice.h"

/* Once per cause. `denied_by` is the rule, or NULL if one is lacking. Returns -EACCES, or -EPERM for a call.
 * Under `on_violation: kill` this and report_refused do not return. */
int64_t report_denied(struct question question, const char *denied_by);

/* The same for what settings.requested denies. Under --permissive it reports, and returns 0. */
int64_t report_against_profile(struct question question, const char *denied_by);

/* Once per cause, for what no rule can allow. The text is "WHAT: WHY". Returns -error. */
__attribute__((format(printf, 2, 3))) int64_t report_refused(int32_t error, const char *pattern, ...);

/* A line that the user has asked for. */
__attribute__((format(printf, 1, 2))) void report_line(const char *pattern, ...);

/* Ends the process with that exit code. */
__attribute__((format(printf, 2, 3))) _Noreturn void report_fatal(int32_t code, const char *pattern, ...);

/* Text for the errors that starting a program can give. */
const char *error_text(int64_t result);

#endif
