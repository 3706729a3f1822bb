/* Lines on standard error. They are written only while descriptor 2 is the one that lzbox started with, so
 * that none ends up in a file or a socket of the program's. Control characters are escaped. */
#ifndef LZBOX_MONITOR_REPORTS_REPORT_H
#define LZBOX_MONITOR_REPORTS_REPORT_H

#include "abi/audit_ring.h"
#include "abi/exit_codes.h"
#include "monitor/core/call.h"
#include "policy/advice.h"

#define LINE_SIZE 4096 /* one write of this much to a pipe is atomic */

/* Passes a denial on to the supervisor, which shows it even if the program has redirected descriptor 2.
 * Without a supervisor it writes the line itself, once for each cause. It ends the process if the run records
 * denials and this one cannot be recorded. */
void report_record(struct record *record);

/* Tells the supervisor how the kernel answered a call, so that it can explain a failure that Landlock, a
 * dropped capability or a limit has caused. */
void report_result(const struct call *call, int64_t result);

/* The same for a write past the limit on file size. That call is free, so only its signal shows. */
void report_file_size(void);

/* A line that the user has asked for. */
__attribute__((format(printf, 1, 2))) void report_line(const char *pattern, ...);

/* Ends the process with that exit code. */
__attribute__((format(printf, 2, 3))) _Noreturn void report_fatal(int32_t code, const char *pattern, ...);

/* Text for the errors that starting a program can give. */
const char *error_text(int64_t result);

/* Writes one line and kills the process. Callers use monitor_tampered, which every layer can reach. */
_Noreturn void report_and_kill(const char *what);

#endif
