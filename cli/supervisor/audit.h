/* --audit: a file with a JSON line for each record. It stays a file of whole lines when the disk fills up,
 * and it is opened again when it has been rotated. */
#ifndef LZBOX_CLI_SUPERVISOR_AUDIT_H
#define LZBOX_CLI_SUPERVISOR_AUDIT_H

#include "cli/profile/inherited.h"
#include "cli/profile/rules.h"

struct audit;

/* Also adds the rules that protect the file and its rotated copies. Returns NULL on an error. */
struct audit *audit_open(struct context *context, const char *name, const inherited_list *inherited,
                         struct rules *rules);

/* If the line cannot be written now, this says so on stderr, keeps the line for later, and returns false. */
bool audit_write(struct audit *audit, const char *line);

/* Writes the lines that were kept, if it can. */
void audit_retry(struct audit *audit);

#endif
