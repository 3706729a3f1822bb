/* The command line. */
#ifndef LZBOX_CLI_OPTIONS_OPTIONS_H
#define LZBOX_CLI_OPTIONS_OPTIONS_H

#include "cli/profile/profile.h"

#include <stdio.h>

struct options {
    string_list profiles; /* never empty */
    entry_list entries;   /* to be added after the profile's own */
    char *const *command; /* PROGRAM and its arguments; empty only if none is to be run */
    const char *audit, *learn, *from;
    const char *status; /* a pid, as it was written */
    uint64_t timeout;   /* in nanoseconds, or 0 */
    string_list trace;  /* the value of each --trace */
    const char *trace_file;
    bool trace_summary, trace_vdso, rewrite_eager;
    string_list plugins, followers;
    const char *record, *replay;
    const char *folder; /* no option: where a replay of the recorded command starts, if that still exists */
    const char *explain_op, *explain_target;
    bool help, version, scan, doctor, check;
    bool summary, syslog, kill_on_exit;
    bool permissive, quiet, no_mpk, intercept_all, rewrite_off, site_counts;
    bool gadgets; /* --backend seccomp */
};

static inline bool options_trace(const struct options *options)
{
    return options->trace.count != 0 || options->trace_file != NULL || options->trace_summary ||
           options->trace_vdso;
}

static inline bool options_lead(const struct options *options)
{
    return options->followers.count != 0 || options->record != NULL;
}

static inline bool options_trace_lines(const struct options *options)
{
    return options->trace.count != 0 || !options->trace_summary;
}

/* `arguments` starts after the command's own name, and ends with NULL. */
bool options_parse(struct context *context, char *const *arguments, struct options *options);

void options_print_help(FILE *stream);

#endif
