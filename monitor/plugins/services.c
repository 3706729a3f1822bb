/* The functions that a plugin may call; include/lzbox/plugin.h says what each does. They run inside a hook,
 * with no lock held, and trust their arguments as far as the monitor trusts its own. */
#include "gate/program.h"
#include "monitor/core/pin.h"
#include "monitor/plugins/heap.h"
#include "monitor/plugins/state.h"
#include "monitor/reports/report.h"
#include "runtime/format.h"
#include "runtime/string.h"

_Static_assert(sizeof(struct lz_registers) == sizeof(struct registers) &&
                   sizeof(siginfo_t) == LZ_SIGINFO_SIZE,
               "the public header describes these");

/* Before Linux 6.12, a signal that comes while the monitor follows a pointer of the program's shows the
 * program the vector registers, and lets it change them. So a plugin's are put away meanwhile. */
static bool hide_vectors(struct borrowed *saved)
{
    if (!machine.shared_landing || (running_plugin()->self.flags & LZ_VECTORS) == 0)
        return false;
    vector_borrow(saved);
    vector_reset();
    return true;
}

#define RETURN_WITH_VECTORS_HIDDEN(expression)                                                               \
    struct borrowed saved;                                                                                   \
    const bool hidden = hide_vectors(&saved);                                                                \
    const __typeof__(expression) outcome = (expression);                                                     \
    if (hidden)                                                                                              \
        vector_return(&saved);                                                                               \
    return outcome

const char *lz_setting(const char *key)
{
    for (const char *text = running_plugin()->settings; *text != '\0';) {
        const char *value = text + strlen(text) + 1;
        if (strcmp(text, key) == 0)
            return value;
        text = value + strlen(value) + 1;
    }
    return NULL;
}

void lz_log(const char *pattern, ...)
{
    char text[2048];
    va_list values;
    va_start(values, pattern);
    format_list(text, sizeof text, pattern, values);
    va_end(values);
    PIN(output);
    if (pin_use(&output, 2) == 0)
        report_line("%s: %s", running_plugin()->name, text);
}

void *lz_thread(void)
{
    return plugin_state()->threads[plugin_state()->plugin];
}

void lz_exit(int32_t status)
{
    for (;;)
        AS_MONITOR(SYS_exit_group, status);
}

uint64_t lz_thread_id(void)
{
    return task_self()->lineage.id;
}

struct lz_registers *lz_registers(void)
{
    return thread_self()->domain == 0 ? (struct lz_registers *)program_registers() : NULL;
}

const char *lz_path(uint32_t index)
{
    const struct checked_paths *paths = &plugin_state()->paths;
    return index < COUNT_OF(paths->name) && paths->name[index][0] != '\0' ? paths->name[index] : NULL;
}

/* The signal interrupts the monitor at once unless it is blocked, and is held like any other. */
int32_t lz_signal(const void *info)
{
    const struct task *task = task_self();
    const int32_t number = ((const siginfo_t *)info)->si_signo;
    const bool is_reserved =
        number > 0 && number <= SIGNAL_COUNT && (RESERVED_SIGNALS & SIGNAL_BIT(number)) != 0;
    const int64_t result = is_reserved
                               ? sigstack_send(task->tid, info)
                               : AS_MONITOR(SYS_rt_tgsigqueueinfo, task->pid, task->tid, number, info);
    plugin_state()->at_call = thread_self()->interrupt;
    return (int32_t)result;
}

bool lz_interrupted(void)
{
    return plugin_state()->at_call;
}

/* A large buffer travels in the SSE registers, which takes a fifth of the changes of PKRU. The registers must
 * be the program's, since it may see them and what is loaded. Returns how much has been read. */
static size_t read_wide(uint8_t *to, uint64_t from, size_t size)
{
#define EACH_SSE(text) ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n" text "\n.endr"
    uint8_t saved[16][16];
    size_t done = 0;
    if (size < WIDE_LOAD_SIZE || thread_self()->domain != 0 ||
        (running_plugin()->self.flags & LZ_VECTORS) != 0)
        return 0;
    __asm__ volatile(EACH_SSE("movups %%xmm\\n, 16 * \\n(%0)") : : "r"(saved) : "memory");
    for (size_t at = 0; done < size && program_load_wide(to + at, from + at);
         at = lesser(done, size - WIDE_LOAD_SIZE))
        done = at + WIDE_LOAD_SIZE; /* the last load overlaps the one before it */
    __asm__ volatile(EACH_SSE("movups 16 * \\n(%0), %%xmm\\n") : : "r"(saved) : "memory");
    return done;
}

size_t hook_read(void *to, uint64_t from, size_t size)
{
    const size_t done = read_wide(to, from, size);
    RETURN_WITH_VECTORS_HIDDEN(done + program_read((uint8_t *)to + done, from + done, size - done));
}

bool lz_read(void *to, uint64_t from, size_t size)
{
    return hook_read(to, from, size) == size;
}

bool lz_write(uint64_t to, const void *from, size_t size)
{
    RETURN_WITH_VECTORS_HIDDEN(program_store(to, from, size));
}

int64_t lz_read_string(char *to, uint64_t from, size_t size)
{
    RETURN_WITH_VECTORS_HIDDEN(program_string(to, from, size));
}

uint64_t lz_share(const void *from, size_t size)
{
    struct plugin_state *own = plugin_state();
    struct attempt *attempt = &own->attempts[own->attempt];
    if (own->shared == NULL)
        own->shared = heap_pages((uint64_t)ATTEMPTS * LZ_SHARE_MAX, KEY_VISIBLE);
    if (own->in_event || own->shared == NULL || size > LZ_SHARE_MAX - attempt->shared)
        return 0;
    uint8_t *copy = own->shared + (size_t)own->attempt * LZ_SHARE_MAX + attempt->shared;
    attempt->shared += (uint32_t)(size + 15) / 16 * 16;
    return (uint64_t)memcpy(copy, from, size);
}

/* A free call gives the program nothing that it could not take itself. */
int64_t lz_own_call(uint32_t number, const uint64_t arg[6])
{
    task_self()->call = &(struct call){.number = number};
    const struct syscall_row *row = syscall_row(number);
    const bool allowed = (row->class == CLASS_FREE || (row->flags & FREE_FOR_PLUGINS) != 0) &&
                         (!settings.restricts_calls || dispatch_require(number) == 0);
    task_self()->call = NULL;
    return !allowed ? -EPERM : AS_MONITOR(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}

/* These would not come back to the hook, or would disturb a signal that is held. */
#define NOT_FOR_HOOKS                                                                                        \
    (STARTS_TASK | ENDS_TASK | RUNS_PROGRAM | SETS_MASK | MAY_SET_MASK | SETS_HANDLER | SETS_ALTSTACK)

/* A hook cannot be restarted, so a signal that is held waits, with the others blocked, until it is over. */
static int64_t run_to_end(const struct call *call)
{
    int64_t result = INTERRUPTED;
    bool held = false;
    while (result == INTERRUPTED) {
        held |= __atomic_exchange_n(&thread_self()->interrupt, false, __ATOMIC_SEQ_CST);
        result = dispatch_unhooked(call);
    }
    if (held)
        thread_self()->interrupt = true;
    return result;
}

int64_t lz_program_call(uint32_t number, const uint64_t arg[6])
{
    const struct call call = {number, {arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]}};
    if (plugin_state()->in_event || (syscall_row(number)->flags & NOT_FOR_HOOKS) != 0)
        return -EPERM;
    RETURN_WITH_VECTORS_HIDDEN(run_to_end(&call));
}
