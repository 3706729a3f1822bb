/* Randomised gadgets. The filter lets mediated calls through only from one segment, and only with a secret in
 * their arguments. The segment is all int3, under the private key. Each call writes its own `syscall` at a
 * slot that is drawn at random, and wipes it afterwards. */
#include "gate/backend.h"
#include "gate/call.h"

#include <errno.h>

#define SLOTS (GADGETS_SIZE / sizeof(uint32_t))
#define GADGET 0xe3ff050fU /* syscall; jmp *%rbx */
#define WIPED (GADGET_FILLER * 0x01010101U)

/* By slot: 0 if it is free, and else 1 more than the threads that may be using it. */
static _Atomic uint8_t users[SLOTS];

/* For the calls before the first thread has a context. There is no program yet, so no key is needed. */
static struct gadget_state early;
static bool has_context, seeded;

static struct gadget_state *own_state(void)
{
    return has_context ? &thread_self()->gadgets : &early;
}

static volatile uint32_t *slot_at(uint32_t slot)
{
    return (volatile uint32_t *)machine.gadgets + slot;
}

/* The kernel ignores the top half of a sixth argument, unless that is a pointer or a size. */
static size_t secret_argument(uint64_t number)
{
    if (number == SYS_mmap)
        return 4;
    return number == SYS_recvfrom || number == SYS_pselect6 || number == SYS_epoll_pwait ||
                   number == SYS_epoll_pwait2
               ? 0
               : 5;
}

static void close_gadget(struct thread *thread, enum gadget_use use)
{
    struct gadget_state *state = thread != NULL ? &thread->gadgets : own_state();
    const uint32_t held = atomic_exchange(&state->held[use], 0);
    if (held != 0 && --users[held - 1] == 1) {
        *slot_at(held - 1) = WIPED;
        atomic_store_explicit(&users[held - 1], 0, memory_order_release);
    }
}

static uint64_t open_gadget(enum gadget_use use, uint64_t number, uint64_t arguments[6])
{
    struct gadget_state *state = own_state();
    uint32_t slot = 0;
    for (uint8_t free = 0;
         !atomic_compare_exchange_strong(&users[slot = random_draw(&state->random) % SLOTS], &free, 2);)
        free = 0;
    atomic_store_explicit(&state->held[use], slot + 1, memory_order_relaxed);
    *slot_at(slot) = GADGET;
    uint64_t *argument = &arguments[secret_argument(number)];
    *argument = (uint32_t)*argument | (uint64_t)machine.secret << 32;
    return (uint64_t)slot_at(slot);
}

static void share(struct thread *child)
{
    struct gadget_state *state = own_state();
    const uint32_t held = state->held[GADGET_CALL];
    users[held - 1]++;
    child->gadgets.held[GADGET_BIRTH] = held;
    if (&child->gadgets != state)
        random_split(&state->random, &child->gadgets.random);
}

static void begin(bool alone)
{
    has_context = true;
    close_gadget(NULL, GADGET_BIRTH);
    if (!alone)
        return;
    /* A copy of the segment has the gadgets of all the parent's threads. Writing to every page also keeps the
     * first faults from telling which page a gadget is on. */
    struct gadget_state *state = own_state();
    for (size_t use = 0; use < GADGET_USES; use++)
        state->held[use] = 0;
    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        if (atomic_load_explicit(&users[slot], memory_order_relaxed) != 0)
            users[slot] = 0;
        else if (slot % (PAGE / sizeof(uint32_t)) != 0)
            continue;
        *slot_at(slot) = WIPED;
    }
    struct random fresh = {0};
    seeded = AS_MONITOR(SYS_getrandom, fresh.key, sizeof fresh.key, 0) == sizeof fresh.key;
    state->random = fresh;
}

static int64_t arm(uint64_t program_code)
{
    (void)program_code;
    return seeded ? 0 : -EIO;
}

/* With half the slots free, a draw takes two tries on average. */
const struct backend backend_seccomp = {SLOTS / 2, begin, arm, open_gadget, share, close_gadget};
