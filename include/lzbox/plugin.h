/* The interface of an lzbox plugin: a shared object that runs inside the monitor, out of the program's reach.
 * docs/plugins.md is the guide. Build one that uses libc, or a freestanding one, with
 *
 *     lzbox-cc -O2 -o mine.so mine.c
 *     cc -O2 -shared -fPIC -nostdlib -fno-stack-protector -mgeneral-regs-only -o mine.so mine.c
 *
 * Hooks run on the calling thread, on many threads at once. Each execve starts the plugin afresh. */
#ifndef LZBOX_PLUGIN_H
#define LZBOX_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Version 2 only adds to version 1, and lzbox loads both. */
#define LZ_PLUGIN_VERSION 2

/* Flags. */
#define LZ_VECTORS 1U /* the code uses vector or x87 registers: save the program's around each hook */
#define LZ_VDSO 2U    /* hide the vDSO, so that its calls arrive as system calls */
#define LZ_RESTARTS                                                                                          \
    4U /* since version 2: an interrupted call that is made again passes every `before` again */

/* A system call, or a call of a named function. */
struct lz_call {
    uint32_t number; /* for a function, its index in the list */
    uint32_t domain; /* that made the call; 0 for the program */
    uint64_t arg[6];
    int64_t result; /* a negative errno on failure */
};

enum lz_verdict {
    LZ_CONTINUE, /* go on with the call as it is now; or deliver the signal */
    LZ_DONE,     /* skip the call, and give the caller `result`; or drop the signal */
    /* From `before`: let the program handle its pending signals, and then ask this hook again.
     * From `signal`: hold the signal until the thread's next hooked call, and then ask again. */
    LZ_AGAIN,
};

enum lz_event {
    LZ_THREAD,      /* on a new thread, or a child that shares its parent's memory; the value is its tid */
    LZ_FORK,        /* in a child with a copy of the memory; its pid */
    LZ_SIGNAL,      /* a signal is about to be delivered; its number */
    LZ_THREAD_EXIT, /* the call exit; the status */
    LZ_EXIT,        /* the call exit_group; the status */
};

#define LZ_SIGINFO_SIZE 128 /* the kernel's siginfo_t, which starts with the signal's number */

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
    uint64_t (*rdtsc)(uint64_t counter); /* implies LZ_VDSO */
    void (*event)(enum lz_event event, int32_t value);

    /* Since version 2. */
    const char
        *files; /* more keys. Their values are paths, which are made absolute and denied to the program */
    size_t shared_size;                     /* of lz_shared's memory */
    void (*returned)(struct lz_call *call); /* a named function returns `result`, which may be changed */
    /* A signal that is no fault is on its way to a handler. If `at_call`, none of the program's code has run
     * since the last hooked call ended or was interrupted. */
    enum lz_verdict (*signal)(const void *info, bool at_call);
    void (*exec)(const char *program); /* execve has passed its checks, and is about to replace the process */
};

/* The plugin defines this. */
extern __attribute__((visibility("default"))) const struct lz_plugin lz_plugin;

/* The value of KEY=VALUE, or NULL. */
const char *lz_setting(const char *key);

/* A line on lzbox's stderr. Knows %s, %.*s, %d, %u, %x, %lu and %lx. */
__attribute__((format(printf, 1, 2))) void lz_log(const char *pattern, ...);

/* Ends the process. No further hook runs. */
__attribute__((noreturn)) void lz_exit(int32_t status);

/* Zeroed memory, aligned to 16 bytes, or NULL. */
void *lz_alloc(size_t size);
void lz_free(void *memory);

/* This thread's `thread_size` bytes, zeroed when it starts. */
void *lz_thread(void);

/* Names this thread in a way that is the same in every run, and that lasts across execve. The sandbox's first
 * thread is 0. Any other's id is a hash of its parent's, and of how many children that had made before. */
uint64_t lz_thread_id(void);

/* `shared_size` bytes that all processes of the sandbox share, zeroed at first and aligned to a page. With
 * the setting shared=FILE they are that file's, and so are shared with every sandbox that names it. */
void *lz_shared(void);

/* Sleeps while the word holds `value`. Returns 0 once it does not, -ESRCH once the process `peer` has ended,
 * or -ETIMEDOUT. A `peer` of 0 stands for none, and negative `nanoseconds` for no limit. */
int32_t lz_wait(const void *word32, uint32_t value, int32_t peer, int64_t nanoseconds);
void lz_wake(const void *word32);

/* The only ways to the program's memory. They fail where the program itself would fault. lz_read_string
 * returns the length, -EFAULT or -ENAMETOOLONG. */
bool lz_read(void *to, uint64_t from, size_t size);
bool lz_write(uint64_t to, const void *from, size_t size);
int64_t lz_read_string(char *to, uint64_t from, size_t size);

/* A copy that can be an argument of a call: the program may read it, but not change it. It lasts until the
 * call that is being hooked has ended. Returns 0 once that call's LZ_SHARE_MAX bytes are used up. */
#define LZ_SHARE_MAX 8192
uint64_t lz_share(const void *from, size_t size);

struct lz_registers {
    uint64_t r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip, flags;
};

/* The registers with which the program will go on, which a hook may change. NULL during a domain's call.
 * lzbox goes on to set those that hold a call's result, and a function's arguments and address. */
struct lz_registers *lz_registers(void);

/* An entry of the auxiliary vector that the program was started with, such as AT_ENTRY; or 0. */
uint64_t lz_auxv(uint64_t type);

/* The name of a system call, or "" if no call has that number. */
const char *lz_call_name(uint32_t number);

/* What a system call does, from lzbox's table. */
#define LZ_STARTS_TASK 0x001U /* a thread or a process */
#define LZ_ENDS_TASK 0x002U
#define LZ_RUNS_PROGRAM 0x004U
#define LZ_SETS_MASK 0x008U    /* the signal mask, for good or while the call waits */
#define LZ_MAY_SET_MASK 0x010U /* while it waits, if it is given a mask */
#define LZ_SETS_HANDLER 0x020U
#define LZ_SETS_ALTSTACK 0x040U
#define LZ_CHANGES_MAP 0x080U /* of the address space */
#define LZ_RETURNS_ADDRESS 0x100U
#define LZ_RETURNS_FD 0x200U
uint32_t lz_call_flags(uint32_t number);

/* Only the low 32 bits of the second to the fourth kind count. */
enum lz_kind { LZ_UNUSED, LZ_INT, LZ_FD, LZ_PID, LZ_LONG, LZ_POINTER, LZ_VARIES };
enum lz_kind lz_argument_kind(uint32_t number, uint32_t index);

struct lz_buffer {
    uint64_t address, size; /* in the program's memory; neither is 0 */
    /* What it holds: "BYTES" of the program's own, a "PATH", a "STRING", or a structure such as "STAT" or
     * "IOVEC". */
    const char *type;
    uint32_t index;      /* of the argument that leads to it */
    bool holds_pointers; /* to buffers that are visited after it; such a buffer is never an output */
};

/* Returns false to skip what is left of that argument. */
typedef bool lz_visitor(void *context, const struct lz_buffer *buffer);

/* In `before`: visits the memory that the call will read, also behind vectors and messages. Returns false if
 * lzbox cannot tell all that the call reads and writes. `visit` may be NULL. */
bool lz_buffers_in(const struct lz_call *call, lz_visitor *visit, void *context);

/* After lz_buffers_in, in `after` or in the same hook: visits the memory that the call writes if it gives
 * `result`. */
void lz_buffers_out(const struct lz_call *call, lz_visitor *visit, void *context);

/* In `after`: the absolute name, with its links resolved, that the profile was last asked about during the
 * call. Index 1 gives the new name of a rename or a link. NULL if there is none. */
const char *lz_path(uint32_t index);

/* Sends this thread a signal with the given siginfo_t. Unless the program has blocked it, it is delivered
 * when the hooked call ends, or at once if `before` then returns LZ_AGAIN. Returns 0 or a negative errno. */
int32_t lz_signal(const void *info);

/* In `after`: true if a signal is waiting, which the `signal` hook will be shown with `at_call`. */
bool lz_interrupted(void);

/* Calls of the plugin's own. They return the kernel's result, and no plugin sees them.
 *
 * lz_own_call makes a call of the free class, with pointers to the plugin's memory. Never give it a pointer
 * that the program chose. Its descriptors are the program's, and it is checked against the profile.
 *
 * lz_program_call makes a call as the program would, with its pointers or those from lz_share, and is checked
 * in the same way. Calls that start or end a thread or a program, or that take a signal mask, handler or
 * stack, get -EPERM, as does any call from `event`, `signal` or `exec`.
 *
 * lz_file_call works on the plugins' own files, with pointers to the plugin's memory. It needs no rule, and
 * its descriptors are in a table that the program cannot reach. It takes the calls that docs/plugins.md
 * lists, and reads or writes at most LZ_FILE_CHUNK bytes at a time. */
int64_t lz_own_call(uint32_t number, const uint64_t arg[6]);
int64_t lz_program_call(uint32_t number, const uint64_t arg[6]);
int64_t lz_file_call(uint32_t number, const uint64_t arg[6]);
#define LZ_FILE_CHUNK 32768

/* LZ_ARGS makes an `arg`: lz_own_call(SYS_getpid, LZ_ARGS(0)). */
#ifdef __cplusplus
}

struct lz_args {
    uint64_t arg[6];
    template <typename... Values> explicit lz_args(Values... values) : arg{(uint64_t)values...}
    {
    }
};
#define LZ_ARGS(...) (lz_args(__VA_ARGS__).arg)
#else
#define LZ_ARGS(...) ((const uint64_t[6]){__VA_ARGS__})
#endif

#endif
