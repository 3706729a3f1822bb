/* What a program may ask of observer.c, in the first argument of getppid. */
#ifndef LZBOX_TESTS_PLUGINS_OBSERVER_H
#define LZBOX_TESTS_PLUGINS_OBSERVER_H

enum {
    OBSERVE_COUNT,      /* adds 1 to the shared word, and wakes its waiters */
    OBSERVE_WAIT,       /* value, peer, nanoseconds */
    OBSERVE_SHARED,     /* gives the shared word's address */
    OBSERVE_DESCRIPTOR, /* gives the number of its own file */
    OBSERVE_WRITE,      /* writes "w" to that */
    OBSERVE_CLOSE,
    OBSERVE_OPEN,     /* path, flags */
    OBSERVE_REGISTER, /* gives %r9 */
    OBSERVE_INJECT,   /* signal */
    OBSERVE_EXIT,     /* status */
    INJECTED = 4242,  /* the sender of such a signal */
};

#endif
