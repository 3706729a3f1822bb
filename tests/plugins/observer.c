/* Uses what version 2 of the interface adds. It logs the calls that it hooks, and getppid does what the first
 * argument asks. */
#include "tests/plugins/observer.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <lzbox/plugin.h>
#include <signal.h>
#include <sys/syscall.h>

static int64_t own_file = -EBADF;

static _Atomic uint32_t *shared_word(void)
{
    return lz_shared();
}

static const char *start(const char *program)
{
    uint64_t count = 0;
    if (lz_setting("file") != NULL)
        own_file = lz_file_call(SYS_open,
                                LZ_ARGS((uint64_t)lz_setting("file"), O_WRONLY | O_CREAT | O_APPEND, 0600));
    if (lz_setting("life") != NULL && lz_read(&count, lz_registers()->rsp, sizeof count))
        lz_log("start %s %lx, %lu arguments, page %lu", program, lz_thread_id(), count, lz_auxv(AT_PAGESZ));
    return NULL;
}

static bool log_buffer(void *direction, const struct lz_buffer *buffer)
{
    lz_log("%s %u %s %lu%s", (const char *)direction, buffer->index, buffer->type, buffer->size,
           buffer->holds_pointers ? " pointers" : "");
    return true;
}

static int64_t open_for_program(uint64_t path, uint64_t flags)
{
    char text[256];
    return lz_read_string(text, path, sizeof text) < 0
               ? -EFAULT
               : lz_file_call(SYS_open, LZ_ARGS((uint64_t)text, flags, 0600));
}

static enum lz_verdict inject(struct lz_call *call)
{
    bool *has_injected = lz_thread();
    *has_injected = !*has_injected;
    if (*has_injected)
        call->result =
            lz_signal(&(siginfo_t){.si_signo = (int)call->arg[1], .si_code = SI_USER, .si_pid = INJECTED});
    return *has_injected ? LZ_AGAIN : LZ_DONE;
}

static int64_t serve(const uint64_t arg[6])
{
    switch (arg[0]) {
    case OBSERVE_COUNT:
        ++*shared_word();
        lz_wake(shared_word());
        return *shared_word();
    case OBSERVE_WAIT:
        return lz_wait(shared_word(), (uint32_t)arg[1], (int32_t)arg[2], (int64_t)arg[3]);
    case OBSERVE_SHARED:
        return (int64_t)lz_shared();
    case OBSERVE_DESCRIPTOR:
        return own_file;
    case OBSERVE_WRITE:
        return lz_file_call(SYS_write, LZ_ARGS((uint64_t)own_file, (uint64_t) "w", 1));
    case OBSERVE_CLOSE:
        return lz_file_call(SYS_close, LZ_ARGS((uint64_t)own_file));
    case OBSERVE_OPEN:
        return open_for_program(arg[1], arg[2]);
    case OBSERVE_REGISTER:
        return (int64_t)lz_registers()->r9;
    default:
        lz_exit((int32_t)arg[1]);
    }
}

static enum lz_verdict before(struct lz_call *call)
{
    static char direction[] = "in";
    if (call->number != SYS_getppid) {
        lz_log("%s, kinds %u%u%u%u, flags %x", lz_call_name(call->number), lz_argument_kind(call->number, 0),
               lz_argument_kind(call->number, 1), lz_argument_kind(call->number, 2),
               lz_argument_kind(call->number, 3), lz_call_flags(call->number));
        lz_buffers_in(call, log_buffer, direction);
        return LZ_CONTINUE;
    }
    if (call->arg[0] == OBSERVE_INJECT)
        return inject(call);
    call->result = serve(call->arg);
    return LZ_DONE;
}

static void after(struct lz_call *call)
{
    static char direction[] = "out";
    lz_buffers_out(call, log_buffer, direction);
    for (uint32_t i = 0; lz_path(i) != NULL; i++)
        lz_log("path %s", lz_path(i));
    if (lz_interrupted())
        lz_log("interrupted");
}

static void returned(struct lz_call *call)
{
    call->result += (int64_t)call->arg[0] * 1000;
}

/* SIGALRM waits for a call, and SIGUSR2 is dropped. The timer's value points to a word that shows that one is
 * held. */
static enum lz_verdict on_signal(const void *info, bool at_call)
{
    static const uint32_t one = 1;
    const siginfo_t *details = info;
    if (details->si_signo == SIGALRM && !at_call)
        lz_write((uint64_t)details->si_value.sival_ptr, &one, sizeof one);
    return details->si_signo == SIGUSR2               ? LZ_DONE
           : details->si_signo == SIGALRM && !at_call ? LZ_AGAIN
                                                      : LZ_CONTINUE;
}

static void event(enum lz_event what, int32_t value)
{
    (void)value;
    if (lz_setting("life") != NULL && what <= LZ_FORK)
        lz_log("born %lx", lz_thread_id());
    if (what == LZ_EXIT)
        lz_file_call(SYS_write, LZ_ARGS((uint64_t)own_file, (uint64_t) "e", 1));
}

static void exec(const char *program)
{
    if (lz_setting("life") != NULL)
        lz_log("exec %s %lx", program, lz_thread_id());
}

const struct lz_plugin lz_plugin = {.version = LZ_PLUGIN_VERSION,
                                    .calls = "getppid",
                                    .settings = "life",
                                    .thread_size = sizeof(bool),
                                    .start = start,
                                    .before = before,
                                    .after = after,
                                    .event = event,
                                    .files = "file",
                                    .shared_size = sizeof(uint32_t),
                                    .returned = returned,
                                    .signal = on_signal,
                                    .exec = exec};
