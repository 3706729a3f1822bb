/* The interface of an lzbox plugin: a freestanding shared object that runs inside the monitor, out of the
 * program's reach. docs/plugins.md is the guide. Build one with
 *
 *     cc -O2 -shared -fPIC -nostdlib -fno-stack-protector -mgeneral-regs-only -o mine.so mine.c
 *
 * Hooks run on the calling thread, on many threads at once. Each execve starts the plugin afresh. */
#ifndef LZBOX_PLUGIN_H
#define LZBOX_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LZ_PLUGIN_VERSION 1

/* Flags. */
#define LZ_VECTORS 1U /* the code uses vector or x87 registers: save the program's around each hook */
#define LZ_VDSO 2U    /* hide the vDSO, so that its calls arrive as system calls */

/* A system call, or the entry of a named function. */
struct lz_call {
    uint32_t number; /* for a function, its index in the list */
    uint32_t domain; /* that made the call; 0 for the program */
    uint64_t arg[6];
    int64_t result; /* a negative errno on failure */
};

enum lz_verdict {
    LZ_CONTINUE, /* go on with the call as it is now */
    LZ_DONE,     /* skip it, and give the caller `result` */
};

enum lz_event {
    LZ_THREAD,      /* on a new thread, or a child that shares its parent's memory; the value is its tid */
    LZ_FORK,        /* in a child with a copy of the memory; its pid */
    LZ_SIGNAL,      /* a signal is about to be delivered; its number */
    LZ_THREAD_EXIT, /* the call exit; the status */
    LZ_EXIT,        /* the call exit_group; the status */
};

/* Lists are separated by spaces. Any member but the version may be left out. */
struct lz_plugin {
    uint32_t version, flags;
    const char *calls;     /* names, @groups or "all"; the setting calls=A+B replaces it */
    const char *functions; /* symbols of the program and its libraries; likewise functions=A+B */
    const char *settings;  /* the other keys that it takes */
    size_t thread_size;    /* of lz_thread's memory */

    /* Before the first instruction of each program. Returns NULL, or why it cannot run. */
    const char *(*start)(const char *program);
    enum lz_verdict (*before)(struct lz_call *call);
    void (*after)(struct lz_call *call);
    enum lz_verdict (*function)(struct lz_call *call);
    uint64_t (*rdtsc)(uint64_t counter);               /* implies LZ_VDSO */
    void (*event)(enum lz_event event, int32_t value); /* has no access to the program */
};

/* The plugin defines this. */
extern __attribute__((visibility("default"))) const struct lz_plugin lz_plugin;

/* The value of KEY=VALUE, or NULL. */
const char *lz_setting(const char *key);

/* A line on lzbox's stderr. Knows %s, %.*s, %d, %u, %x, %lu and %lx. */
__attribute__((format(printf, 1, 2))) void lz_log(const char *pattern, ...);

/* Zeroed memory, aligned to 16 bytes, or NULL. */
void *lz_alloc(size_t size);
void lz_free(void *memory);

/* This thread's `thread_size` bytes, zeroed when it starts. */
void *lz_thread(void);

/* The only ways to the program's memory. They fail where the program itself would fault. lz_read_string
 * returns the length, -EFAULT or -ENAMETOOLONG. */
bool lz_read(void *to, uint64_t from, size_t size);
bool lz_write(uint64_t to, const void *from, size_t size);
int64_t lz_read_string(char *to, uint64_t from, size_t size);

/* A copy that can be an argument of a call: the program may read it, but not change it. It lasts until the
 * call that is being hooked has ended. Returns 0 once that call's LZ_SHARE_MAX bytes are used up. */
#define LZ_SHARE_MAX 8192
uint64_t lz_share(const void *from, size_t size);

/* Calls of the plugin's own. They are checked against the profile, and no plugin sees them.
 * lz_own_call makes a call of the free class, with pointers to the plugin's memory. Never give it a pointer
 * that the program chose.
 * lz_program_call makes a call as the program would, with its pointers or those from lz_share. Calls that
 * start or end a thread or a program, or that take a signal mask, handler or stack, get -EPERM. */
int64_t lz_own_call(uint32_t number, const uint64_t arg[6]);
int64_t lz_program_call(uint32_t number, const uint64_t arg[6]);

/* For `arg`: lz_own_call(SYS_getpid, LZ_ARGS(0)). */
#define LZ_ARGS(...) ((const uint64_t[6]){__VA_ARGS__})

#endif
