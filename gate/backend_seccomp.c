/* The backend for machines without Syscall User Dispatch. The filter lets mediated calls through only from
 * one segment, and only with a secret in their arguments. The segment is all int3, under the private key.
 * Each call writes a gadget, `syscall; jmp *%rbx`, at a slot that is drawn at random, and wipes it
 * afterwards.
 *
 * No gadget may outlive its call while the program runs, and neither a slot's address nor the secret may
 * reach memory that the program can read. */
#include "gate/call.h"
#include "gate/thread.h"

#include <errno.h>

#define SLOTS (GADGETS_SIZE / sizeof(uint32_t))
#define GADGET 0xe3ff050fU /* syscall; jmp *%rbx */
#define WIPED (GADGET_FILLER * 0x01010101U)

/* The gadgets that a thread can hold at one time. backend_state.held has, for each, 1 + its slot, or 0. */
enum gadget_use {
    GADGET_CALL,
    GADGET_NESTED, /* a call by the signal handler, while it has interrupted one */
    GADGET_RETURN, /* the handler's rt_sigreturn, which is wiped after the monitor has resumed */
    GADGET_BIRTH,  /* the parent's clone, through which the child makes its first call */
    GADGET_USES,
};
_Static_assert(GADGET_USES * sizeof(uint32_t) == offsetof(struct backend_state, random), "room for each");

/* For each slot: 0 if it is free, and else 1 more than the number of threads that may be using it. */
static _Atomic uint8_t users[SLOTS];

/* Serves the calls before the first thread has a context. There is no program yet, so it needs no seed. */
static struct backend_state early;
static bool has_context, seeded;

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

static void close_gadget(struct backend_state *state, enum gadget_use use)
{
    const uint32_t held = state->held[use] != 0 ? atomic_exchange(&state->held[use], 0) : 0;
    if (held != 0 && --users[held - 1] == 1) {
        *slot_at(held - 1) = WIPED;
        atomic_store_explicit(&users[held - 1], 0, memory_order_release);
    }
}

static uint32_t open_gadget(struct backend_state *state, enum gadget_use use)
{
    uint32_t slot = 0;
    for (uint8_t free = 0;
         !atomic_compare_exchange_strong(&users[slot = random_draw(&state->random) % SLOTS], &free, 2);)
        free = 0;
    atomic_store_explicit(&state->held[use], slot + 1, memory_order_relaxed);
    *slot_at(slot) = GADGET;
    return slot;
}

static int64_t call(kernel_routine *routine, uint64_t arguments[6], uint64_t number, struct thread *child)
{
    struct backend_state *state = has_context ? &thread_self()->backend : &early;
    const enum gadget_use use = routine == kernel_resume        ? GADGET_RETURN
                                : state->held[GADGET_CALL] != 0 ? GADGET_NESTED
                                                                : GADGET_CALL;
    close_gadget(state, use);
    const uint32_t slot = open_gadget(state, use);
    uint64_t *argument = &arguments[secret_argument(number)];
    *argument = (uint32_t)*argument | (uint64_t)machine.secret << 32;
    if (child != NULL) {
        users[slot]++;
        child->backend.held[GADGET_BIRTH] = slot + 1;
        if (&child->backend != state)
            random_split(&state->random, &child->backend.random);
    }
    if (routine == kernel_begin) /* it never returns */
        close_gadget(state, use);
    const int64_t result =
        routine(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5], number,
                (uint64_t)slot_at(slot), child != NULL ? child + 1 : NULL);
    close_gadget(state, use);
    if (child != NULL && (result < 0 || &child->backend == state))
        close_gadget(&child->backend, GADGET_BIRTH);
    return result;
}

/* While a thread is in a gadget, %rbx holds the address just after the routine's own `syscall`. */
static uint64_t locate(uint64_t rip, uint64_t rbx)
{
    const uint64_t offset = rip - machine.gadgets;
    return offset < GADGETS_SIZE ? rbx - 2 + offset % sizeof(uint32_t) : rip;
}

static void clean(struct thread *thread)
{
    for (enum gadget_use use = 0; use < GADGET_USES; use++)
        close_gadget(&thread->backend, use);
}

static void begin(bool alone)
{
    has_context = true;
    struct backend_state *state = &thread_self()->backend;
    close_gadget(state, GADGET_BIRTH);
    if (!alone)
        return;
    /* A copy of the segment has the gadgets of all the parent's threads. Writing to every page also keeps the
     * first faults from telling which page a gadget is on. */
    *state = (struct backend_state){0};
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
const struct backend backend_seccomp = {SLOTS / 2, begin, arm, call, locate, clean};
