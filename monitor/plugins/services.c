/* The functions that a plugin may call; include/lzbox/plugin.h says what each does. They run inside a hook,
 * with no lock held, and trust their arguments as far as the monitor trusts its own. */
#include "abi/settings.h"
#include "gate/program.h"
#include "monitor/core/pin.h"
#include "monitor/core/task.h"
#include "monitor/plugins/heap.h"
#include "monitor/plugins/plugin.h"
#include "monitor/reports/report.h"
#include "runtime/format.h"
#include "runtime/string.h"

static struct plugin_state *state(void)
{
    return task_self()->plugins;
}

static const struct plugin *caller(void)
{
    return &settings.hooks->plugins[state()->plugin];
}

const char *lz_setting(const char *key)
{
    for (const char *text = caller()->settings; *text != '\0';) {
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
        report_line("%s: %s", caller()->name, text);
}

void *lz_thread(void)
{
    return state()->threads[state()->plugin];
}

bool lz_read(void *to, uint64_t from, size_t size)
{
    return !state()->in_event && program_load(to, from, size);
}

bool lz_write(uint64_t to, const void *from, size_t size)
{
    return !state()->in_event && program_store(to, from, size);
}

int64_t lz_read_string(char *to, uint64_t from, size_t size)
{
    return state()->in_event ? -EFAULT : program_string(to, from, size);
}

uint64_t lz_share(const void *from, size_t size)
{
    struct plugin_state *own = state();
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
    const bool allowed =
        (row->class == CLASS_FREE || (row->flags & FREE_FOR_PLUGINS) != 0) && dispatch_require(number) == 0;
    task_self()->call = NULL;
    return !allowed ? -EPERM : AS_MONITOR(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}

/* These would not come back to the hook, or would disturb a signal that is held. */
#define NOT_FOR_HOOKS                                                                                        \
    (STARTS_TASK | ENDS_TASK | RUNS_PROGRAM | SETS_MASK | MAY_SET_MASK | SETS_HANDLER | SETS_ALTSTACK)

/* A hook cannot be restarted, so a signal that is held waits, with the others blocked, until it is over. */
int64_t lz_program_call(uint32_t number, const uint64_t arg[6])
{
    const struct call call = {number, {arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]}};
    if (state()->in_event || (syscall_row(number)->flags & NOT_FOR_HOOKS) != 0)
        return -EPERM;
    int64_t result = INTERRUPTED;
    bool held = false;
    while (result == INTERRUPTED) {
        held |= __atomic_exchange_n(&thread_self()->interrupt, false, __ATOMIC_SEQ_CST);
        result = dispatch_unhooked(&call);
    }
    if (held)
        thread_self()->interrupt = true;
    return result;
}
