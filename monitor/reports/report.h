/* Lines on standard error. They are written only while descriptor 2 is the one that lzbox started with, so
 * that none ends up in a file or a socket of the program's. Control characters are escaped. */
#ifndef LZBOX_MONITOR_REPORTS_REPORT_H
#define LZBOX_MONITOR_REPORTS_REPORT_H

#include "abi/exit_codes.h"
#include "policy/advice.h"
#include "policy/decide.h"

#define LINE_SIZE 4096 /* one write of this much to a pipe is atomic */

/* Writes the line for a verdict, once for each cause. A `fatal` line does not wait for a reader. */
void report_verdict(struct verdict verdict, struct question question, bool fatal);

/* A line that the user has asked for. */
__attribute__((format(printf, 1, 2))) void report_line(const char *pattern, ...);

/* Ends the process with that exit code. */
__attribute__((format(printf, 2, 3))) _Noreturn void report_fatal(int32_t code, const char *pattern, ...);

/* Text for the errors that starting a program can give. */
const char *error_text(int64_t result);

/* Writes one line and kills the process. Callers use monitor_tampered, which every layer can reach. */
_Noreturn void report_and_kill(const char *what);

#endif
