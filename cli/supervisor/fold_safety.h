/* Says which rules that are wider than what a run used may be proposed. None may give away a secret, open a
 * folder that many programs share, or make the run's inputs writable. */
#ifndef LZBOX_CLI_SUPERVISOR_FOLD_SAFETY_H
#define LZBOX_CLI_SUPERVISOR_FOLD_SAFETY_H

#include "cli/base/tally.h"
#include "cli/supervisor/proposed_rules.h"

struct safety {
    struct context *context;
    const char *home;         /* its real path, or "/root" */
    string_list secrets;      /* paths */
    struct tally inputs;      /* each file that the run only read or executed, and each folder above one */
    struct tally code;        /* the same, for programs, libraries and scripts alone */
    struct tally with_secret; /* the folders that have been searched: 1 for none found, 2 for one */
};

struct safety safety_make(struct context *context);

/* Notes a file that the run has only read or executed. */
void safety_note_input(struct safety *safety, const char *path, bool executed);

bool safety_gives_secret(const struct safety *safety, const struct proposal *proposal);
bool safety_is_shared(const struct safety *safety, const char *folder);

/* For a rule on a whole folder. A server's own data folder may hold inputs, but still no code. */
bool safety_allows_folder(struct safety *safety, const struct proposal *proposal, bool is_data_folder);

/* For a rule whose last component is a pattern. */
bool safety_allows_pattern(const struct safety *safety, const struct proposal *proposal);

#endif
