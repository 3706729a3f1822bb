/* --learn: gathers what a permissive run needed, and puts the profile in place. */
#ifndef LZBOX_CLI_SUPERVISOR_LEARN_H
#define LZBOX_CLI_SUPERVISOR_LEARN_H

#include "abi/audit_ring.h"
#include "cli/options/options.h"
#include "cli/profile/rules.h"

struct learner;

/* Finds what is wrong with the file's name before the run, and protects the file. NULL on an error. */
struct learner *learn_open(struct context *context, const struct options *options,
                           const struct profile *profile, const char *program, struct rules *rules);

/* Takes a record of what was permitted or has succeeded, with the capabilities that its call used. */
void learn_note(struct learner *learner, const struct record *record, uint64_t capabilities);

/* Call it when the program has ended, and with `last` when its daemons have too. A file that was there before
 * is replaced only by the last call, and only if the run has not failed. */
bool learn_write(struct context *context, struct learner *learner, bool failed, bool last);

#endif
