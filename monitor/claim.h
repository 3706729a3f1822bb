/* Claims keep a descriptor what it is while the monitor uses it. Every descriptor is the program's to close
 * or replace, so those calls take a claim too, and the two kinds exclude each other. A descriptor may have
 * been replaced before it was claimed: inspect it afterwards. AT_FDCWD stands for the working directory. */
#ifndef LZBOX_MONITOR_CLAIM_H
#define LZBOX_MONITOR_CLAIM_H

#include <stdbool.h>
#include <stdint.h>

enum claim_kind { CLAIM_NONE, CLAIM_USE, CLAIM_OWN, CLAIM_REPLACE };

struct claim {
    enum claim_kind kind;
    int32_t fd, last; /* a range only for CLAIM_REPLACE */
    bool listed;
    uint64_t files;
    struct claim *next;
};

/* Ends the claim, and closes a descriptor that it owns. */
void claim_drop(struct claim *claim);

/* Declares a claim that ends with its scope. */
#define CLAIM(name) __attribute__((cleanup(claim_drop))) struct claim name = {0}

/* For a descriptor of the program. Returns 0, or -EBADF if it is one that the monitor has open for itself. */
int64_t claim_use(struct claim *claim, int32_t fd);

/* For the result of a call that opened a descriptor for the monitor. Returns that result. */
int64_t claim_own(struct claim *claim, int64_t result);

/* For closing or replacing. Returns 0, INTERRUPTED, or with `closing` -EBADF as claim_use does. */
int64_t claim_replace(struct claim *claim, int32_t first, int32_t last, bool closing);

/* Around fork. The child closes what other threads had open for the monitor. */
void claims_before_fork(void);
void claims_after_fork(bool child);

/* Ends the claims that lie on a dead task's stack. */
struct task;
void claims_forget(const struct task *task);

#endif
