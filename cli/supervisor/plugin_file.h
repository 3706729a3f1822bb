/* Makes a plugin's call on its own files, with the supervisor's rights and the calling thread's descriptors.
 *
 * The program may be able to write the folders that these files are in. So a call that writes, makes or
 * removes a file follows no symbolic link, which the program could have put there to turn the call on another
 * file. */
#ifndef LZBOX_CLI_SUPERVISOR_PLUGIN_FILE_H
#define LZBOX_CLI_SUPERVISOR_PLUGIN_FILE_H

#include "abi/plugin_files.h"
#include "cli/base/context.h"

struct file_scope {
    const char *folder; /* the working folder in which lzbox was started */
    /* If this is not NULL, only a path that starts like one of these is served, and no call follows a link.
     */
    const string_list *only;
};

/* Returns the result, and leaves what the call writes in the channel. Trusts nothing in it. */
int64_t plugin_file_call(const struct file_scope *scope, struct file_channel *channel);

#endif
