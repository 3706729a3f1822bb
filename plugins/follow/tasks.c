/* The kernel zeroes a thread's tid word some time after the thread has ended, so whether pthread_join has to
 * wait would differ from run to run. Both sides therefore zero the word themselves, at the call. */
#include "follow.h"

#include <linux/futex.h>
#include <linux/sched.h>

#define BIRTHS 1024

/* What a parent leaves for a new thread, by its tid. The parent writes it before the child's first turn. */
static struct birth {
    int32_t tid;
    uint64_t clear_tid;
} births[BIRTHS];

void tasks_begin(struct thread *self)
{
    self->id = lz_thread_id();
    self->pid = self->leader_pid = (int32_t)lz_own_call(SYS_getpid, LZ_ARGS(0));
    self->tid = (int32_t)lz_own_call(SYS_gettid, LZ_ARGS(0));
    self->phase = RUNNING;
    self->postponed_count = 0;
    self->has_timer = false;
    self->clear_tid = 0;
}

static void note_clone(struct thread *self, const struct lz_call *call)
{
    struct clone_args wanted = {.flags = call->number == SYS_vfork ? CLONE_VM | CLONE_VFORK : 0};
    if (call->number == SYS_clone)
        wanted = (struct clone_args){call->arg[0], .parent_tid = call->arg[2], .child_tid = call->arg[3]};
    if (call->number == SYS_clone3)
        lz_read(&wanted, call->arg[0], CLONE_ARGS_SIZE_VER0);
    self->child_flags = wanted.flags;
    self->child_tid = wanted.child_tid;
    self->parent_tid = wanted.parent_tid;
}

void tasks_before(struct thread *self, const struct lz_call *call)
{
    static const int32_t zero;
    if ((lz_call_flags(call->number) & LZ_STARTS_TASK) != 0)
        note_clone(self, call);
    if (call->number == SYS_set_tid_address)
        self->clear_tid = call->arg[0];
    if (call->number == SYS_exit && self->clear_tid != 0) {
        lz_program_call(SYS_set_tid_address, LZ_ARGS(0));
        lz_write(self->clear_tid, &zero, sizeof zero);
        if (reader == NULL)
            lz_program_call(SYS_futex, LZ_ARGS(self->clear_tid, FUTEX_WAKE, 1));
    }
}

void tasks_after(const struct thread *self, const struct lz_call *call)
{
    const uint64_t both = CLONE_THREAD | CLONE_CHILD_CLEARTID;
    if ((lz_call_flags(call->number) & LZ_STARTS_TASK) != 0 && call->result > 0 &&
        (self->child_flags & both) == both)
        births[call->result % BIRTHS] = (struct birth){(int32_t)call->result, self->child_tid};
}

/* The child of a fork still has its parent's note of the clone. */
void tasks_adopt(struct thread *self)
{
    struct birth *birth = &births[self->tid % BIRTHS];
    if ((self->child_flags & CLONE_CHILD_CLEARTID) != 0)
        self->clear_tid = self->child_tid;
    else if (birth->tid == self->tid)
        self->clear_tid = birth->clear_tid;
    if (birth->tid == self->tid)
        birth->tid = 0;
}
