/* What a program may ask of servant.c, in the first argument of getppid. */
#ifndef LZBOX_TESTS_PLUGINS_SERVANT_H
#define LZBOX_TESTS_PLUGINS_SERVANT_H

enum {
    ASK_NOTHING,
    ASK_DATA,
    ASK_HEAP,
    ASK_THREAD,
    ASK_SHARED,
    ASK_READ,
    ASK_WRITE,
    ASK_OPEN,
    ASK_OWN_OPEN,
    ASK_FORK,
    ASK_HEAP_CHECK,
    SERVED = 1 << 30, /* no process has this id */
};

#endif
