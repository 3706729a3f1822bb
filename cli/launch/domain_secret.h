/* The files that only one domain may read. */
#ifndef LZBOX_CLI_LAUNCH_DOMAIN_SECRET_H
#define LZBOX_CLI_LAUNCH_DOMAIN_SECRET_H

#include "cli/profile/rules.h"

struct secret_file {
    const char *name, *path; /* the path is absolute */
    struct origin origin;
};

typedef LIST_OF(struct secret_file) secret_list;

/* Fills `packed` with a list of struct lz_domain_secret and then the contents, and denies the files. */
bool secrets_load(struct context *context, const secret_list *files, struct rules *rules,
                  text_buffer *packed);

#endif
