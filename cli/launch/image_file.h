/* The memfd that holds the monitor's image. Every process of a sandbox has it as /proc/PID/exe. */
#ifndef LZBOX_CLI_LAUNCH_IMAGE_FILE_H
#define LZBOX_CLI_LAUNCH_IMAGE_FILE_H

/* Returns an empty file, or -1 with errno set. */
int image_file_create(void);

#endif
