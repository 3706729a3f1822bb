/* The memfd that holds the monitor's image. Every process of a sandbox has it as /proc/PID/exe. */
#ifndef LZBOX_CLI_LAUNCH_IMAGE_FILE_H
#define LZBOX_CLI_LAUNCH_IMAGE_FILE_H

#include "cli/base/context.h"

/* Returns an empty file, or -1 with errno set. */
int image_file_create(void);

/* Appends the text for --status, on a page of its own that is never mapped. */
bool image_file_describe(int fd, const char *text);

/* Reads that text from a link such as /proc/PID/exe. Returns NULL with errno set, to ENOEXEC for another
 * file. */
const char *image_file_description(struct context *context, const char *link);

#endif
