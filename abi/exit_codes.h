/* The exit codes that lzbox itself gives, from the command and from the monitor. They are those of env(1). */
#ifndef LZBOX_ABI_EXIT_CODES_H
#define LZBOX_ABI_EXIT_CODES_H

enum {
    EXIT_UNUSABLE = 125,   /* a bad option or profile, or a machine that lzbox does not support */
    EXIT_CANNOT_RUN = 126, /* the program exists, but could not be started */
    EXIT_NOT_FOUND = 127,
};

#endif
