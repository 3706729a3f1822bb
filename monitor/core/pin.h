/* Pins keep a descriptor what it is while the monitor checks and uses it. The descriptor table is the
 * program's, so any thread can close or replace any number. Those calls are mediated, and take a pin too.
 * AT_FDCWD stands for the working directory. The rules:
 *
 * - A descriptor of the program's is pinned only across calls that do not wait for anybody. A thread that
 *   wants to replace it waits for those pins, and only a limited number of later ones overtake it.
 * - Before a call that can sleep, pin_detach exchanges the pin for a private copy, which holds up nobody.
 * - A descriptor of the monitor's is made and recorded in one step, as far as any mediated call can tell. It
 *   is moved to a high number at once, and mediated calls treat it as not open.
 *
 * A thread that shares its table with nobody skips all that, and its own descriptors stay at low numbers. */
#ifndef LZBOX_MONITOR_CORE_PIN_H
#define LZBOX_MONITOR_CORE_PIN_H

#include "monitor/core/task_parts.h"

#include <linux/openat2.h>
#include <stdbool.h>
#include <stdint.h>

enum pin_kind { PIN_NONE, PIN_USE, PIN_OWN, PIN_REPLACE };

/* Callers read `fd` and `kind`. The other fields are pin.c's, under its lock. */
struct pin {
    enum pin_kind kind;
    int32_t fd, last; /* `last` differs from `fd` only in a PIN_REPLACE for a range */
    enum pin_state {
        PIN_WAITING, /* for earlier pins */
        PIN_BRIEF,   /* it will be dropped soon */
        PIN_LASTING, /* PIN_OWN: it is held across a call that can sleep */
        PIN_CLOSING, /* PIN_OWN: its number may be free already, or in use again */
    } state;
    bool awaited;             /* another thread sleeps until this pin is dropped */
    struct task *owner;       /* NULL unless the pin is in a list */
    uint64_t table;           /* the owner's `files`, or its `directory` */
    uint64_t ticket;          /* the order of arrival */
    struct pin *next, **link; /* `link` is the pointer that leads to this pin */
};

/* Ends the pin, and closes a descriptor that it owns. */
void pin_drop(struct pin *pin);

/* Declares a pin that ends with its scope. */
#define PIN(name) __attribute__((cleanup(pin_drop))) struct pin name = {0}

/* Pins a descriptor of the program's. Returns 0, or -EBADF if the number is closed or is the monitor's. A
 * thread that is alone gets 0 either way. */
int64_t pin_use(struct pin *pin, int32_t fd);

/* As pin_use, for the folder that a path starts from. All threads pin the same working directory, so a chdir
 * would stop and wake every one of them. A lookup that meets a chdir gets a private copy instead. So do
 * several later ones, which spares the next chdir its wait. Use `pin->fd` afterwards. */
int64_t pin_use_or_copy(struct pin *pin, int32_t fd);

/* For a call that goes on to look at another number of the program's. Until the pin is dropped, pin_use takes
 * its descriptor for closed, also in a thread that is alone. */
void pin_hide(const struct pin *pin);

/* Prepares for a call that can sleep, and may change `pin->fd`. The pin stays if there is no room for a
 * copy, or if the file has a record lock, because closing a copy releases the process's POSIX locks. That
 * also hits one that is taken during the call, so this is not for regular files. */
void pin_detach(struct pin *pin);

/* These make a descriptor for the monitor, even if the program's table is full, and return 0 or a negative
 * errno. The call must not wait for anybody, and must set close-on-exec; open_own adds that itself. */
int64_t open_own(struct pin *pin, int32_t dir, const char *path, struct open_how how);
int64_t pin_create(struct pin *pin, uint32_t number, const uint64_t arg[4]);
#define PIN_CREATE(pin, number, ...) pin_create(pin, number, (const uint64_t[4]){__VA_ARGS__})

/* The program's own openat2, from a pinned folder, or with an empty pin for an absolute path. A NULL `path`
 * opens the pinned file itself again. It may sleep, and gives the lowest free number. It may detach the pin,
 * so afterwards only `pin->fd` is pinned, and the number that it had before is not. */
int64_t pin_open(struct pin *pin, const char *path, const struct open_how *how);

/* Whether the program's open of `probe` would give EMFILE. The probe must be a path that cannot be opened: a
 * relative one, which is tried in no folder, an empty one or NULL. */
bool pins_table_is_full(const char *probe);

/* Call this before the program takes a POSIX lock. */
void pins_expect_locks(void);

/* The rest is for the calls that replace descriptors and for those that copy the table. */

enum pin_wait {
    PIN_UNTIL_SIGNAL,
    PIN_FOR_OWN_TOO, /* also for a descriptor of the monitor's, unless it is held across a sleeping call */
    PIN_DESPITE_SIGNALS, /* for a step that cannot be repeated */
};

/* Waits until the numbers may be closed or replaced, and keeps the monitor from making descriptors. Returns
 * 0, INTERRUPTED, or for a single number -EBUSY if it is the monitor's. */
int64_t pin_replace(struct pin *pin, int32_t first, int32_t last, enum pin_wait how);

/* How often a number in each slot has been granted to a PIN_REPLACE. For a pinned number the count moves only
 * on account of other numbers, so an equal count shows that the number has kept its file. */
extern _Atomic uint64_t pins_replaced[PIN_SLOTS];
void pins_count_all_replaced(void);

static inline uint32_t pin_slot(int32_t fd)
{
    return fd < 0 ? PIN_SLOTS - 1 : (uint32_t)fd % (PIN_SLOTS - 1);
}

/* Returns the lowest descriptor of the monitor's in that range, or `last` + 1. */
int64_t pins_first_own(int64_t first, int64_t last);

/* In a new copy of the table `files`, closes what other threads had open for the monitor. */
void pins_close_copies(uint64_t files);

/* Lets the table grow to its high numbers before the first thread is made. Later the kernel would
 * wait for an RCU grace period. */
void pins_before_sharing(void);

/* Fork runs between these two. */
void pins_before_fork(void);
void pins_after_fork(bool child);

/* Ends the pins of a dead task, unless the task has been given to a thread other than `tid` meanwhile. */
void pins_forget(struct task *task, int32_t tid);

/* For own.c: lists a new descriptor of the monitor's, and marks one as held across a sleeping call. */
void pin_record(struct pin *pin, int32_t fd);
void pin_set_lasting(struct pin *pin);

#endif
