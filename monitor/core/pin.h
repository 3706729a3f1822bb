/* Claims keep a descriptor what it is while the monitor uses it. Every descriptor is the program's to close
 * or replace, so those calls take a claim too, and the two kinds exclude each other. A descriptor may have
 * been replaced before it was claimed: inspect it afterwards. AT_FDCWD stands for the working directory. */
#ifndef LZBOX_MONITOR_CORE_PIN_H
#define LZBOX_MONITOR_CORE_PIN_H

#include <stdbool.h>
#include <stdint.h>

enum pin_kind { PIN_NONE, PIN_USE, PIN_OWN, PIN_REPLACE };

struct pin {
    enum pin_kind kind;
    int32_t fd, last; /* a range only for PIN_REPLACE */
    bool listed;
    uint64_t files;
    struct pin *next;
};

/* Ends the claim, and closes a descriptor that it owns. */
void pin_drop(struct pin *pin);

/* Declares a claim that ends with its scope. */
#define PIN(name) __attribute__((cleanup(pin_drop))) struct pin name = {0}

/* For a descriptor of the program. Returns 0, or -EBADF if it is one that the monitor has open for itself. */
int64_t pin_use(struct pin *pin, int32_t fd);

/* For the result of a call that opened a descriptor for the monitor. Returns that result. */
int64_t pin_own(struct pin *pin, int64_t result);

/* For closing or replacing. Returns 0, INTERRUPTED, or with `closing` -EBADF as pin_use does. */
int64_t pin_replace(struct pin *pin, int32_t first, int32_t last, bool closing);

/* Around fork. The child closes what other threads had open for the monitor. */
void pins_before_fork(void);
void pins_after_fork(bool child);

/* Ends the claims that lie on a dead task's stack. */
struct task;
void pins_forget(const struct task *task);

#endif
