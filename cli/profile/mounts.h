/* The table of mounts, as /proc/self/mountinfo gives it. */
#ifndef LZBOX_CLI_PROFILE_MOUNTS_H
#define LZBOX_CLI_PROFILE_MOUNTS_H

#include "cli/base/context.h"

struct mount {
    const char *device; /* "MAJOR:MINOR" */
    const char *root;   /* what part of the file system is shown */
    const char *point;  /* and where */
    const char *type;
    bool idmapped; /* it shows other owners than the file system's other mounts do */
    /* The files and folders that hold its contents: an overlay's layers and work folder, or an image. Each is
     * spelt as whoever mounted it did, perhaps from another root or working folder. */
    string_list sources;
};

typedef LIST_OF(struct mount) mount_list;

/* Each layer of an overlay that can be reached from here is also listed as one more mount of that overlay. */
bool mounts_read(struct context *context, mount_list *mounts);

/* Changes `text`, and points into it. False if a line is not understood. */
bool mounts_parse(struct context *context, char *text, mount_list *mounts);

#endif
