/* The lists of pins, and the order in which they are granted. own.c makes the monitor's descriptors.
 *
 * No wait here is part of a cycle. A PIN_REPLACE that has been granted waits only for its turn (turn.h), and
 * a thread that already holds a pin or a lock waits only for such a granted one. The exception is fchdir,
 * which holds the working directory while it pins its descriptor; no granted PIN_REPLACE waits for that. */
#include "monitor/core/pin.h"

#include "monitor/core/task.h"
#include "monitor/core/turn.h"

#include <fcntl.h>

#define BUCKETS 256
#define RANGES BUCKETS /* the bucket for pins on more than one number */
#define LATER_COPIES 8 /* for each lookup that has met a chdir */

static struct lock pins_lock;                       /* guards all of these, and every listed pin */
static struct pin *lists[PIN_REPLACE][BUCKETS + 1]; /* by kind and by number, the newest first */
static _Atomic uint32_t dropped[PIN_REPLACE];       /* by kind: the futex for those who wait for a pin */
static uint64_t last_ticket;
static _Atomic uint32_t chdirs;    /* how many PIN_REPLACE are listed for a working directory */
static _Atomic int64_t copies_due; /* how many more lookups are to copy the working directory; no lock */

_Atomic uint64_t pins_replaced[PIN_SLOTS];

static struct pin **lists_of(enum pin_kind kind)
{
    return lists[kind - 1];
}

static void list(struct pin *pin)
{
    struct task *self = task_self();
    pin->owner = self;
    pin->table = pin->fd == AT_FDCWD ? self->directory : self->files;
    pin->ticket = ++last_ticket;
    pin->link = &lists_of(pin->kind)[pin->fd == pin->last ? (uint32_t)pin->fd % BUCKETS : RANGES];
    pin->next = *pin->link;
    if (pin->next != NULL)
        pin->next->link = &pin->next;
    *pin->link = pin;
    self->pins.used += pin->kind != PIN_OWN;
    if (pin->kind == PIN_REPLACE && pin->fd == AT_FDCWD)
        chdirs++;
}

static void wake_waiters(struct pin *pin)
{
    if (pin->awaited)
        task_wake(&dropped[pin->kind - 1], INT32_MAX);
    pin->awaited = false;
}

static void unlist(struct pin *pin)
{
    *pin->link = pin->next;
    if (pin->next != NULL)
        pin->next->link = pin->link;
    pin->owner->pins.used -= pin->kind != PIN_OWN;
    if (pin->kind == PIN_REPLACE && pin->fd == AT_FDCWD)
        chdirs--;
    pin->owner = NULL;
    wake_waiters(pin);
}

/* Returns a pin of that kind in one bucket that overlaps `pin`, and is granted or came long before `ticket`.
 */
static struct pin *find_in(const struct pin *pin, enum pin_kind kind, uint32_t bucket, uint64_t ticket)
{
    for (struct pin *other = lists_of(kind)[bucket]; other != NULL; other = other->next)
        if (other->table == pin->table && other->fd <= pin->last && pin->fd <= other->last &&
            (other->state != PIN_WAITING || other->ticket + OVERTAKING_MAX < ticket) &&
            (kind == PIN_OWN || other->owner != pin->owner))
            return other;
    return NULL;
}

static struct pin *find(const struct pin *pin, enum pin_kind kind, uint64_t ticket)
{
    struct pin *found = find_in(pin, kind, RANGES, ticket);
    for (int64_t fd = pin->fd; found == NULL && fd <= pin->last && fd - pin->fd < BUCKETS; fd++)
        found = find_in(pin, kind, (uint32_t)fd % BUCKETS, ticket);
    return found;
}

/* Releases the lock while it sleeps. */
static void wait_for(struct pin *rival)
{
    _Atomic uint32_t *word = &dropped[rival->kind - 1];
    const uint32_t seen = *word;
    rival->awaited = true;
    unlock(&pins_lock);
    task_wait(word, seen);
    lock(&pins_lock);
}

/* Returns 0 once the pin is granted, or INTERRUPTED. Unless the pin is for the working directory, the thread
 * has the program's turn after 0, and after -EBUSY, which says that the number is the monitor's. */
static int64_t acquire(struct pin *pin, enum pin_wait how)
{
    const bool holds_more = task_self()->pins.used != 0 || thread_self()->locks != 0;
    int64_t result = 0;
    lock(&pins_lock);
    list(pin);
    for (;;) {
        struct pin *rival = pin->kind == PIN_USE ? find(pin, PIN_REPLACE, holds_more ? 0 : pin->ticket)
                                                 : find(pin, PIN_USE, pin->ticket);
        if (rival == NULL) {
            pin->state = PIN_BRIEF;
            if (pin->fd == AT_FDCWD)
                break;
            unlock(&pins_lock);
            turn_take(task_self(), TURN_PROGRAM);
            lock(&pins_lock);
            rival = pin->fd == pin->last ? find(pin, PIN_OWN, 0) : NULL;
            if (rival == NULL || rival->state == PIN_LASTING ||
                (rival->state == PIN_BRIEF && how != PIN_FOR_OWN_TOO)) {
                result = rival == NULL ? 0 : -EBUSY;
                break;
            }
            turn_give(task_self());
            pin->state = PIN_WAITING;
            wake_waiters(pin);
        }
        if (how != PIN_DESPITE_SIGNALS && thread_self()->interrupt) {
            result = INTERRUPTED;
            break;
        }
        wait_for(rival);
    }
    unlock(&pins_lock);
    return result;
}

/* The number must be open. Else the monitor could get it for a descriptor of its own, and close it again. */
int64_t pin_use(struct pin *pin, int32_t fd)
{
    *pin = (struct pin){PIN_USE, fd, fd, .state = PIN_WAITING};
    if (!task_shares_files())
        return fd >= 0 && fd == task_self()->pins.hidden - 1 ? -EBADF : 0;
    const bool usable =
        acquire(pin, PIN_DESPITE_SIGNALS) == 0 && (fd == AT_FDCWD || AS_MONITOR(SYS_fcntl, fd, F_GETFD) >= 0);
    turn_give(task_self());
    if (!usable)
        pin_drop(pin);
    return usable ? 0 : -EBADF;
}

int64_t pin_use_or_copy(struct pin *pin, int32_t fd)
{
    const bool shared = fd == AT_FDCWD && task_shares_files();
    if (shared && chdirs != 0)
        copies_due += 1 + LATER_COPIES;
    const bool copies = shared && copies_due > 0 && copies_due-- > 0;
    return copies && open_own(pin, fd, ".", (struct open_how){.flags = O_PATH}) == 0 ? 0 : pin_use(pin, fd);
}

void pin_hide(const struct pin *pin)
{
    task_self()->pins.hidden = pin->kind == PIN_OWN ? pin->fd + 1 : 0;
}

void pins_count_all_replaced(void)
{
    for (uint32_t slot = 0; slot < PIN_SLOTS; slot++)
        pins_replaced[slot]++;
}

int64_t pin_replace(struct pin *pin, int32_t first, int32_t last, enum pin_wait how)
{
    *pin = (struct pin){PIN_REPLACE, first, last, .state = PIN_WAITING};
    const int64_t result = task_shares_files() ? acquire(pin, how) : 0;
    if (first == last)
        pins_replaced[pin_slot(first)]++;
    else
        pins_count_all_replaced();
    return result;
}

void pin_record(struct pin *pin, int32_t fd)
{
    *pin = (struct pin){PIN_OWN, fd, fd, .state = PIN_BRIEF};
    if (!task_shares_files())
        return;
    lock(&pins_lock);
    list(pin);
    unlock(&pins_lock);
}

static void set_state(struct pin *pin, enum pin_state state)
{
    if (pin->owner == NULL)
        return;
    lock(&pins_lock);
    pin->state = state;
    wake_waiters(pin);
    unlock(&pins_lock);
}

void pin_set_lasting(struct pin *pin)
{
    set_state(pin, PIN_LASTING);
}

/* The last close of a socket can linger, so the monitor closes its own without a turn. */
void pin_drop(struct pin *pin)
{
    if (pin->kind == PIN_OWN) {
        if (pin->fd == task_self()->pins.hidden - 1)
            task_self()->pins.hidden = 0;
        set_state(pin, PIN_CLOSING);
        AS_MONITOR(SYS_close, pin->fd);
    }
    if (pin->owner != NULL) {
        if (pin->kind == PIN_REPLACE)
            turn_give(pin->owner);
        lock(&pins_lock);
        unlist(pin);
        unlock(&pins_lock);
    }
    pin->kind = PIN_NONE;
}

int64_t pins_first_own(int64_t first, int64_t last)
{
    int64_t lowest = last + 1;
    if (!task_shares_files())
        return lowest;
    lock(&pins_lock);
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
        for (const struct pin *pin = lists_of(PIN_OWN)[bucket]; pin != NULL; pin = pin->next)
            if (pin->table == task_self()->files && pin->fd >= first && pin->fd < lowest)
                lowest = pin->fd;
    unlock(&pins_lock);
    return lowest;
}

void pins_close_copies(uint64_t files)
{
    lock(&pins_lock);
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
        for (const struct pin *pin = lists_of(PIN_OWN)[bucket]; pin != NULL; pin = pin->next)
            if (pin->table == files)
                AS_MONITOR(SYS_close, pin->fd);
    unlock(&pins_lock);
}

/* Unlists the pins of one task, or with NULL of all. The caller holds the lock. */
static void unlist_all(const struct task *task)
{
    for (enum pin_kind kind = PIN_USE; kind <= PIN_REPLACE; kind++)
        for (uint32_t bucket = 0; bucket <= RANGES; bucket++)
            for (struct pin *pin = lists_of(kind)[bucket]; pin != NULL; pin = pin->next)
                if (task == NULL || pin->owner == task)
                    unlist(pin);
}

void pins_forget(struct task *task, int32_t tid)
{
    lock(&pins_lock);
    if (task->tid == tid) {
        task->pins.hidden = 0;
        turn_give(task);
        unlist_all(task);
    }
    unlock(&pins_lock);
}

/* With the program's turn, no descriptor of the monitor's is unlisted, and the limit on them is not raised.
 */
void pins_before_fork(void)
{
    if (task_alone())
        return;
    turn_take(task_self(), TURN_PROGRAM);
    lock(&pins_lock);
}

void pins_after_fork(bool child)
{
    if (!task_self()->turn.taken)
        return;
    unlock(&pins_lock);
    if (child) {
        pins_close_copies(task_self()->files);
        unlist_all(NULL);
        turn_reset();
    }
    turn_give(task_self());
}
