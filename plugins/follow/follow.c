/* A reader's side. It makes only the calls that shape its own processes: their memory, threads, children,
 * handlers and working folder. Every other call gets the leader's result, so its descriptors, pids and
 * clocks are the leader's. */
#include "follow.h"

#include <linux/sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>

#define SIGINFO_HEAD 32 /* enough to tell the leader's SIGCHLD from a real one, by its pid */

static struct timespec coarse_time; /* the leader's last reading of CLOCK_MONOTONIC_COARSE; needs the turn */

static struct lz_pair *pair_of(int32_t leader)
{
    return &reader->pairs[(uint32_t)leader % LZ_PAIRS];
}

static void start(struct thread *self, uint64_t random)
{
    struct message message;
    int32_t tid = 0;
    uint8_t bytes[AT_RANDOM_SIZE];
    ring_await(&message, self);
    compare_step(&message, LZ_MESSAGE_START, 0);
    if (random != 0)
        layout_choose(reader->cursor);
    self->leader_pid = message.header.pid;
    pair_of(self->leader_pid)->own = self->pid;
    pair_of(self->leader_pid)->leader = self->leader_pid;
    ring_get(&message, &tid, sizeof tid);
    if (random != 0 && ring_get(&message, bytes, sizeof bytes))
        lz_write(random, bytes, sizeof bytes);
    if ((self->child_flags & CLONE_CHILD_SETTID) != 0)
        lz_write(self->child_tid, &tid, sizeof tid);
    ring_finish(&message);
}

static void take_signal(struct message *message)
{
    ring_get(message, &message->thread->injected, sizeof message->thread->injected);
    ring_finish(message);
}

static enum lz_verdict inject_before(struct message *message)
{
    take_signal(message);
    lz_signal(&message->thread->injected);
    return LZ_AGAIN;
}

/* Ends a result, and takes the signal whose handler is to run before the call returns, if there is one. */
static void finish_result(struct message *message)
{
    const bool is_signalled = (message->header.flags & LZ_RECORD_SIGNALLED) != 0;
    message->thread->injected.number = 0;
    ring_finish(message);
    if (!is_signalled)
        return;
    ring_await(message, message->thread);
    /* There is none if the leader had blocked the signal by then. */
    if (message->header.message == LZ_MESSAGE_SIGNAL && (message->header.flags & LZ_RECORD_SIGNALLED) != 0)
        take_signal(message);
}

static void inject_after(const struct thread *self)
{
    if (self->injected.number != 0)
        lz_signal(&self->injected);
}

static _Noreturn void results_differ(const struct message *message, uint32_t number, int64_t leaders,
                                     int64_t own)
{
    diverge(message, number,
            (struct lz_divergence){LZ_OTHER_RESULT, .value = {(uint64_t)leaders, (uint64_t)own}});
}

/* Anonymous memory with the file's bytes stands in for the file, so no store reaches it. */
static int64_t map_copy(struct message *message, const struct lz_call *call)
{
    const uint64_t kept = MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT | MAP_NORESERVE;
    const bool is_shared = (call->arg[3] & MAP_TYPE) != MAP_PRIVATE && (call->arg[2] & PROT_WRITE) != 0;
    const uint64_t flags = (call->arg[3] & kept) | MAP_ANONYMOUS | (is_shared ? MAP_SHARED : MAP_PRIVATE);
    const int64_t address = lz_program_call(
        SYS_mmap, LZ_ARGS(call->arg[0], call->arg[1], PROT_READ | PROT_WRITE, flags, UINT64_MAX));
    if (address < 0)
        results_differ(message, call->number, 0, address);
    const uint64_t size = (call->arg[1] + PAGE_SIZE - 1) & -PAGE_SIZE;
    const uint8_t *bytes = NULL;
    for (uint64_t done = 0, part; (part = size - done) != 0 && (bytes = ring_next(message, &part)) != NULL;
         done += part)
        lz_write((uint64_t)address + done, bytes, part);
    const int64_t result = lz_program_call(SYS_mprotect, LZ_ARGS((uint64_t)address, size, call->arg[2]));
    if (result < 0)
        results_differ(message, call->number, 0, result);
    return address;
}

/* A child that a signal has killed wrote no last message, so its counterpart is still waiting for one. A pair
 * is cleared when its process exits, and is never taken from the stream, so no stranger gets the signal. */
static void bury(const struct lz_call *call)
{
    siginfo_t info = {0};
    int32_t status = 0;
    if (call->number == SYS_waitid)
        lz_read(&info, call->arg[2], sizeof info);
    else if (lz_read(&status, call->arg[1], sizeof status) && WIFSIGNALED(status))
        info = (siginfo_t){.si_code = CLD_KILLED, .si_pid = (int32_t)call->result};
    struct lz_pair *pair = pair_of(info.si_pid);
    if ((info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED) && pair->leader == info.si_pid &&
        pair->own > 0) {
        siginfo_t state;
        const uint64_t own = (uint64_t)atomic_exchange(&pair->own, 0);
        if (lz_own_call(SYS_waitid, LZ_ARGS(P_PID, own, (uint64_t)&state, WEXITED | WNOHANG | WNOWAIT)) == 0)
            lz_own_call(SYS_kill, LZ_ARGS(own, SIGKILL));
    }
    while (lz_own_call(SYS_wait4, LZ_ARGS(UINT64_MAX, 0, WNOHANG | __WALL)) > 0)
        continue;
}

static bool reads_coarse_clock(uint32_t number, uint64_t clock)
{
    return number == SYS_clock_gettime && (int32_t)clock == CLOCK_MONOTONIC_COARSE;
}

static void apply_result(struct message *message, struct lz_call *call)
{
    compare_step(message, LZ_MESSAGE_RESULT, call->number);
    ring_get(message, &call->result, sizeof call->result);
    compare_outputs(message, call);
    maps_note(message->thread, call);
    if (keeps_output)
        output_replay(message, call);
    switch (call->result >= 0 ? call->number : UINT32_MAX) {
    case SYS_mmap:
        call->result = map_copy(message, call);
        break;
    case SYS_shmat:
        results_differ(message, call->number, 0, -ENOSYS);
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        epoll_translate(call->arg[1], call->result);
        break;
    case SYS_wait4:
    case SYS_waitid:
        bury(call);
        break;
    case SYS_chdir: /* for the sake of relative paths to programs and libraries */
        lz_program_call(call->number, call->arg);
        break;
    default:
        if (reads_coarse_clock(call->number, call->arg[0]))
            lz_read(&coarse_time, call->arg[1], sizeof coarse_time);
    }
}

/* A reader gets only the signals that the leader has handled, so it must never block one that the leader does
 * not. It blocks them only by entering a handler, and each call that could unblock any unblocks all. */
static enum lz_verdict unblock_all(struct thread *self, struct lz_call *call)
{
    static const uint64_t none;
    self->phase = UNBLOCKING;
    *call = (struct lz_call){SYS_rt_sigprocmask,
                             .arg = {SIG_SETMASK, lz_share(&none, sizeof none), 0, sizeof none}};
    return LZ_CONTINUE;
}

/* Allocators make two calls at points that differ between versions: glibc's asks for a random key when it is
 * first used, and jemalloc reads the coarse clock at intervals that depend on addresses. So a reader may
 * leave out such a call of the leader's, or add one. */
static bool is_allocators(uint32_t number, const uint64_t arg[6])
{
    return reads_coarse_clock(number, arg[0]) ||
           (number == SYS_getrandom && arg[1] == sizeof(uint64_t) && (uint32_t)arg[2] == GRND_NONBLOCK);
}

static bool holds_allocators(const struct message *message)
{
    uint64_t arg[6];
    return message->header.message == LZ_MESSAGE_CALL && message->end - message->at >= (int64_t)sizeof arg &&
           is_allocators(message->header.number, memcpy(arg, message->at, sizeof arg));
}

/* Stops at one with the number `wanted`. */
static void skip_allocators(struct message *message, uint32_t wanted)
{
    while (holds_allocators(message) && message->header.number != wanted) {
        ring_finish(message);
        ring_await(message, message->thread);
        if (message->header.message != LZ_MESSAGE_RESULT)
            return;
        ring_finish(message);
        ring_await(message, message->thread);
    }
}

static enum lz_verdict add_allocators(struct lz_call *call)
{
    if (call->number == SYS_getrandom)
        return LZ_CONTINUE;
    call->result = lz_write(call->arg[1], &coarse_time, sizeof coarse_time) ? 0 : -EFAULT;
    return LZ_DONE;
}

static enum lz_verdict take_result(struct thread *self, struct lz_call *call)
{
    struct message message;
    ring_await(&message, self);
    if (message.header.message == LZ_MESSAGE_SIGNAL)
        return inject_before(&message);
    if (message.header.message == LZ_MESSAGE_EXEC && (lz_call_flags(call->number) & LZ_RUNS_PROGRAM) != 0) {
        ring_finish(&message);
        self->phase = IN_OWN_CALL;
        return LZ_CONTINUE;
    }
    apply_result(&message, call);
    finish_result(&message);
    self->result = call->result;
    if (call->number == SYS_rt_sigprocmask ||
        (self->injected.number != 0 && (lz_call_flags(call->number) & (LZ_SETS_MASK | LZ_MAY_SET_MASK)) != 0))
        return unblock_all(self, call);
    inject_after(self);
    return LZ_DONE;
}

static enum lz_verdict before(struct thread *self, struct lz_call *call)
{
    const enum treatment treatment = calls_treatment(call);
    if (treatment == UNSHARED || self->phase == IN_OWN_CALL)
        return LZ_CONTINUE;
    if (self->phase == UNBLOCKING)
        return unblock_all(self, call);
    struct message message;
    const bool is_optional = is_allocators(call->number, call->arg);
    ring_await(&message, self);
    skip_allocators(&message, is_optional ? call->number : UINT32_MAX);
    if (is_optional && !holds_allocators(&message) && message.header.message != LZ_MESSAGE_SIGNAL)
        return add_allocators(call);
    if (message.header.message == LZ_MESSAGE_SIGNAL)
        return inject_before(&message);
    compare_call(&message, call);
    self->fault = 0;
    if (treatment == MIRRORED)
        tasks_before(self, call);
    if (call->number == SYS_exit_group)
        pair_of(self->leader_pid)->own = 0;
    ring_finish(&message);
    if (treatment == SHARED || (lz_call_flags(call->number) & LZ_RUNS_PROGRAM) != 0)
        return take_result(self, call);
    self->phase = IN_OWN_CALL;
    return LZ_CONTINUE;
}

/* The leader may have inherited other ignored signals. A handler is the reader's own. */
static void take_old_action(struct message *message, const struct lz_call *call)
{
    uint64_t handler = 0;
    if (call->number == SYS_rt_sigaction && call->arg[2] != 0 &&
        lz_read(&handler, call->arg[2], sizeof handler) && handler <= (uint64_t)SIG_IGN)
        compare_outputs(message, call);
}

static void after(struct thread *self, struct lz_call *call)
{
    if (self->phase == UNBLOCKING) {
        self->phase = RUNNING;
        call->result = self->result;
        inject_after(self);
    }
    if (self->phase != IN_OWN_CALL)
        return;
    struct message message;
    int64_t result = 0;
    self->phase = RUNNING;
    tasks_after(self, call);
    /* The leader's execve had passed its checks, after which the kernel can only find it too large. */
    if ((lz_call_flags(call->number) & LZ_RUNS_PROGRAM) != 0 && call->result != -E2BIG)
        results_differ(&(struct message){self, .header.pid = self->leader_pid}, call->number, 0,
                       call->result);
    ring_await(&message, self);
    compare_step(&message, LZ_MESSAGE_RESULT, call->number);
    ring_get(&message, &result, sizeof result);
    if (call->number != SYS_rt_sigreturn && (result < 0) != (call->result < 0))
        results_differ(&message, call->number, result, call->result);
    call->result = result;
    take_old_action(&message, call);
    if ((lz_call_flags(call->number) & LZ_STARTS_TASK) != 0 && result > 0 &&
        (self->child_flags & CLONE_PARENT_SETTID) != 0)
        lz_write(self->parent_tid, &result, sizeof(int32_t));
    finish_result(&message);
    inject_after(self);
}

/* The reader's children are real, and so is their SIGCHLD. The program is to see only the leader's. */
static enum lz_verdict on_signal(struct thread *self, const struct signal_info *info, bool at_call)
{
    (void)at_call;
    if (memcmp(info, &self->injected, SIGINFO_HEAD) == 0) {
        self->injected.number = 0;
        return LZ_CONTINUE;
    }
    return info->number == SIGCHLD ? LZ_DONE : LZ_CONTINUE;
}

static uint64_t rdtsc(struct thread *self, uint64_t counter)
{
    struct message message;
    ring_await(&message, self);
    skip_allocators(&message, UINT32_MAX);
    compare_step(&message, LZ_MESSAGE_RDTSC, 0);
    ring_get(&message, &counter, sizeof counter);
    ring_finish(&message);
    return counter;
}

const struct side following = {start, before, after, on_signal, rdtsc};
