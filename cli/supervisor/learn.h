/* --learn: gathers what a permissive run or an audit log needed, and puts the profile in place. */
#ifndef LZBOX_CLI_SUPERVISOR_LEARN_H
#define LZBOX_CLI_SUPERVISOR_LEARN_H

#include "cli/launch/plan.h"
#include "cli/options/options.h"
#include "cli/supervisor/proposed_rules.h"

struct learner;

/* Adds --env for each variable of systemd's that lzbox has been given, so that the run gets it and the
 * profile keeps it. */
void learn_keep_variables(struct context *context, struct options *options);

/* Finds what is wrong with the file's name before the run, and protects the file. It also lets the plan keep
 * every capability, since the run must show which ones it uses. `program` may be NULL. Returns NULL on an
 * error. */
struct learner *learn_open(struct context *context, const struct options *options,
                           const struct profile *profile, const char *program, struct plan *plan);

/* The learner copies what it keeps. */
void learn_need(struct learner *learner, const struct unmet_need *need);
void learn_capabilities(struct learner *learner, uint64_t capabilities);

/* Call it when the program has ended, and with `last` when its daemons have too. A file that was there before
 * is replaced only by the last call, and only if the run has not failed. */
bool learn_write(struct context *context, struct learner *learner, bool failed, bool last);

#endif
