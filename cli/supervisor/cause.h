/* lzbox also restricts a program through the kernel: with Landlock, by dropping capabilities, and with
 * resource limits. The kernel does not say why it fails a call, so the monitor passes such failures on, and
 * this file works out whether lzbox was the cause. Its answers are advice: no access depends on them. */
#ifndef LZBOX_CLI_SUPERVISOR_CAUSE_H
#define LZBOX_CLI_SUPERVISOR_CAUSE_H

#include "cli/profile/rlimits.h"
#include "cli/profile/rules.h"
#include "cli/supervisor/denial.h"

/* A folder that an allow rule names, as it was at the start. */
struct rule_folder {
    const char *path;
    uint64_t device, inode;
};

struct restrictions {
    uint64_t held, kept; /* the capabilities that lzbox started with, and those that the profile keeps */
    bool landlock, signal_scope;
    struct rlimits rlimits;
    LIST_OF(struct rule_folder) folders;
    bool allows_queues; /* Landlock lets the program open any POSIX message queue */
};

/* Fills in `folders` and `allows_queues`, if Landlock is on. */
void cause_note_folders(struct context *context, const struct rules *rules,
                        struct restrictions *restrictions);

/* The errors that these restrictions can cause, as a bit for each errno. */
uint64_t cause_errors(const struct restrictions *restrictions);

/* Marks the calls whose success can show that the program needs a capability, with a bit for each number. */
void cause_privileged_calls(uint64_t calls[SYSCALL_LIMIT / 64]);

/* For a record of a call that failed. Returns true, with the words for it, if a restriction was the cause. */
bool cause_find(struct context *context, const struct restrictions *restrictions, const struct record *record,
                struct denial *denial);

/* For --learn, where no capability is dropped: the one that this record's call needs, as a bit; or 0. */
uint64_t cause_capability_used(struct context *context, const struct restrictions *restrictions,
                               const struct record *record);

#endif
