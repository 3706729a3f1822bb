/* Runs the hooks of the plugins, in their order, and keeps each from seeing an interrupted call twice. */
#include "monitor/plugins/plugin.h"

#include "abi/settings.h"
#include "gate/program.h"
#include "monitor/code/function_hooks.h"
#include "monitor/core/task.h"
#include "monitor/domains/domain.h"
#include "monitor/plugins/heap.h"
#include "monitor/plugins/tsc.h"
#include "monitor/reports/report.h"
#include "runtime/string.h"
#include "scanner/elf.h"

#define ENTRY_NUMBER UINT64_MAX /* in the key of a function's entry */

static uint32_t plugin_count(void)
{
    return settings.hooks != NULL ? settings.hooks->plugin_count : 0;
}

static const struct lz_plugin *plugin_at(uint32_t index)
{
    return settings.hooks->plugins[index].self;
}

static inline void enter(struct plugin_state *state, uint32_t index)
{
    static const uint32_t initial_mxcsr = 0x1f80;
    state->plugin = index;
    if ((plugin_at(index)->flags & LZ_VECTORS) == 0) /* the command has made sure that it uses none */
        return;
    vector_borrow(&state->vectors);
    /* The program may have unmasked exceptions, or filled the x87 stack. */
    __asm__ volatile("fninit; ldmxcsr %0" : : "m"(initial_mxcsr));
}

static inline void leave(const struct plugin_state *state)
{
    if ((plugin_at(state->plugin)->flags & LZ_VECTORS) != 0)
        vector_return(&state->vectors);
}

/* Runs an expression that calls a hook. */
#define AS_PLUGIN(index, expression)                                                                         \
    (enter(task_self()->plugins, index), (expression), leave(task_self()->plugins))

static void *or_exit(void *memory)
{
    if (memory == NULL)
        report_fatal(EXIT_CANNOT_RUN, "out of memory for a thread's plugins");
    return memory;
}

static void begin_thread(void)
{
    struct task *task = task_self();
    if (task->plugins == NULL)
        task->plugins = or_exit(heap_pages(sizeof *task->plugins, KEY_PRIVATE));
    task->plugins->aside = 0;
    task->plugins->in_event = false;
    for (uint32_t i = 0; i < plugin_count(); i++) {
        if (task->plugins->threads[i] == NULL)
            task->plugins->threads[i] = or_exit(lz_alloc(plugin_at(i)->thread_size));
        memset(task->plugins->threads[i], 0, plugin_at(i)->thread_size);
    }
}

void plugins_start(const char *program, Elf64_auxv_t *auxv)
{
    for (; auxv->a_type != AT_NULL && settings.hooks != NULL && settings.hooks->hide_vdso; auxv++)
        if (auxv->a_type == AT_SYSINFO_EHDR)
            *auxv = (Elf64_auxv_t){.a_type = AT_IGNORE};
    if (plugin_count() == 0)
        return;
    if (settings.hooks->trap_tsc && !tsc_trap())
        report_fatal(EXIT_UNUSABLE, "a plugin wants RDTSC, and the kernel will not trap it");
    begin_thread();
    for (uint32_t i = 0; i < plugin_count(); i++) {
        const char *problem = NULL;
        if (plugin_at(i)->start != NULL)
            AS_PLUGIN(i, problem = plugin_at(i)->start(program));
        if (problem != NULL)
            report_fatal(EXIT_UNUSABLE, "plugin %s: %s", settings.hooks->plugins[i].name, problem);
    }
}

void plugins_event(enum lz_event event, int32_t value)
{
    struct plugin_state *state = task_self()->plugins;
    if (state == NULL) /* there is no plugin, or no program has been loaded yet */
        return;
    state->in_event = true;
    for (uint32_t i = 0; i < plugin_count(); i++)
        if (plugin_at(i)->event != NULL)
            AS_PLUGIN(i, plugin_at(i)->event(event, value));
    state->in_event = false;
}

void plugins_born(bool forked)
{
    if (plugin_count() != 0 && !forked)
        begin_thread();
    else if (task_self()->plugins != NULL) /* a verdict is for one call, not for one in each child */
        task_self()->plugins->aside = 0;
    plugins_event(forked ? LZ_FORK : LZ_THREAD, task_self()->tid);
}

static struct attempt_key key_of(uint64_t number, const uint64_t arg[6])
{
    const struct registers *registers = program_registers();
    return (struct attempt_key){registers->rip,
                                registers->rsp,
                                number,
                                thread_self()->domain,
                                {arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]}};
}

/* Only the very same call from the same place can resume an attempt that was set aside, and only once. */
static struct attempt *resume(struct plugin_state *state, struct attempt_key key)
{
    for (uint32_t i = 0; i < ATTEMPTS; i++)
        if ((state->aside >> i & 1) != 0 && memcmp(&state->attempts[i].key, &key, sizeof key) == 0) {
            state->aside &= ~(1U << i);
            state->attempt = i;
            return &state->attempts[i];
        }
    return NULL;
}

/* A signal handler that never returns leaves an attempt behind. When all are taken, they are evicted in turn.
 */
static struct attempt *begin_attempt(struct plugin_state *state)
{
    if (state->aside == (1U << ATTEMPTS) - 1)
        state->aside &= ~(1U << state->evicted++ % ATTEMPTS);
    state->attempt = (uint32_t)__builtin_ctz(~state->aside);
    struct attempt *attempt = &state->attempts[state->attempt];
    attempt->entered = attempt->shared = 0;
    return attempt;
}

static void set_aside(struct plugin_state *state, struct attempt_key key)
{
    state->attempts[state->attempt].key = key;
    state->aside |= 1U << state->attempt;
}

static bool wants(uint32_t index, uint32_t number)
{
    return (hooks_of(settings.hooks, number)->plugins >> index & 1) != 0;
}

/* True if the call is to be made. A plugin that changes the number hands it to those that want the new one.
 */
static bool run_before(struct attempt *attempt)
{
    for (uint32_t i = 0; i < settings.hooks->plugin_count; i++) {
        enum lz_verdict verdict = LZ_CONTINUE;
        if (!wants(i, attempt->call.number))
            continue;
        if (plugin_at(i)->before != NULL)
            AS_PLUGIN(i, verdict = plugin_at(i)->before(&attempt->call));
        if (verdict != LZ_CONTINUE)
            return false;
        attempt->entered |= (uint32_t)(plugin_at(i)->after != NULL) << i;
    }
    return true;
}

static void run_after(struct attempt *attempt)
{
    for (uint32_t i = settings.hooks->plugin_count; attempt->entered != 0 && i-- > 0;)
        if ((attempt->entered >> i & 1) != 0)
            AS_PLUGIN(i, plugin_at(i)->after(&attempt->call));
}

const struct call *plugins_before(const struct call *call)
{
    struct plugin_state *state = task_self()->plugins;
    struct attempt *attempt = state->aside != 0 ? resume(state, key_of(call->number, call->arg)) : NULL;
    if (attempt != NULL)
        return &attempt->made;
    attempt = begin_attempt(state);
    struct lz_call *seen = &attempt->call;
    seen->number = call->number;
    seen->domain = thread_self()->domain;
    seen->result = 0;
    memcpy(seen->arg, call->arg, sizeof seen->arg);
    if (!run_before(attempt))
        return NULL;
    if (!domain_may_call(seen->number)) {
        seen->result = -EPERM;
        return NULL;
    }
    return &attempt->made;
}

int64_t plugins_after(const struct call *call, bool was_made, int64_t result)
{
    struct plugin_state *state = task_self()->plugins;
    struct attempt *attempt = &state->attempts[state->attempt];
    if (result == INTERRUPTED) {
        set_aside(state, key_of(call->number, call->arg));
        return result;
    }
    if (was_made && attempt->entered == 0)
        return result;
    if (was_made)
        attempt->call.result = result == REGISTERS_SET ? (int64_t)program_registers()->rax : result;
    /* clone and execve leave all signals blocked, and a hook's copy may fault. A domain can make neither. */
    if (attempt->entered != 0 && thread_self()->domain == 0)
        sigstack_unblock();
    run_after(attempt);
    if (result == REGISTERS_SET)
        return result;
    /* INTERRUPTED and REGISTERS_SET, the two least values, must not come from a plugin. */
    return attempt->call.result > REGISTERS_SET ? attempt->call.result : -ERANGE;
}

static void return_with(int64_t result)
{
    struct registers *registers = program_registers();
    uint64_t caller = 0;
    if (!program_load(&caller, registers->rsp, sizeof caller) || caller >= ELF_ADDRESS_END) {
        sigstack_force(&protection_fault);
        return;
    }
    registers->rax = result;
    registers->rip = caller;
    registers->rsp += sizeof caller;
}

/* True if the function is to run. */
static bool run_hooks(uint64_t functions)
{
    struct registers *saved = program_registers();
    uint64_t *const arguments[] = {&saved->rdi, &saved->rsi, &saved->rdx,
                                   &saved->rcx, &saved->r8,  &saved->r9};
    struct lz_call call = {0};
    enum lz_verdict verdict = LZ_CONTINUE;
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        call.arg[i] = *arguments[i];
    begin_attempt(task_self()->plugins);
    for (uint32_t i = 0; i < settings.hooks->function_count && verdict == LZ_CONTINUE; i++) {
        const struct named_function *function = &settings.hooks->functions[i];
        call.number = function->index;
        if ((functions >> i & 1) != 0)
            AS_PLUGIN(function->plugin, verdict = plugin_at(function->plugin)->function(&call));
    }
    if (verdict != LZ_CONTINUE)
        return_with(call.result);
    for (size_t i = 0; i < COUNT_OF(arguments) && verdict == LZ_CONTINUE; i++)
        *arguments[i] = call.arg[i];
    return verdict == LZ_CONTINUE;
}

bool plugins_function_trapped(void)
{
    uint64_t stub = 0;
    const uint64_t functions = function_hooks_at(program_registers()->rip, &stub);
    if (functions != 0 &&
        (resume(task_self()->plugins, key_of(ENTRY_NUMBER, LZ_ARGS(0))) || run_hooks(functions)))
        program_registers()->rip = stub;
    return functions != 0;
}

void plugins_rewound(uint64_t from)
{
    uint64_t stub = 0;
    if (function_hooks_at(program_registers()->rip, &stub) == 0 || stub != from)
        return;
    begin_attempt(task_self()->plugins);
    set_aside(task_self()->plugins, key_of(ENTRY_NUMBER, LZ_ARGS(0)));
}

uint64_t plugins_rdtsc(uint64_t counter)
{
    begin_attempt(task_self()->plugins);
    for (uint32_t i = 0; i < plugin_count(); i++)
        if (plugin_at(i)->rdtsc != NULL)
            AS_PLUGIN(i, counter = plugin_at(i)->rdtsc(counter));
    return counter;
}
