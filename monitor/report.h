/* Lines on stderr, written only while descriptor 2 is the one that lzbox started with. */
#ifndef LZBOX_MONITOR_REPORT_H
#define LZBOX_MONITOR_REPORT_H

#include <stdint.h>

#define EXIT_UNSUPPORTED 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* Once per cause. `section` and `key` name the list that would allow it, unless a rule has denied it.
 * Returns -EACCES. */
int64_t report_denied(const char *section, const char *key, const char *target, const char *denied_by);

/* Once per cause, for what no rule can allow. The text is "WHAT: WHY". Returns -error. */
__attribute__((format(printf, 2, 3))) int64_t report_refused(int32_t error, const char *pattern, ...);

/* A line that the user has asked for. */
__attribute__((format(printf, 1, 2))) void report_line(const char *pattern, ...);

/* Ends the process with that exit code. */
__attribute__((format(printf, 2, 3))) _Noreturn void report_fatal(int32_t code, const char *pattern, ...);

/* Text for the errors that starting a program can give. */
const char *error_text(int64_t result);

#endif
