/* Starts the plugins, enters their hooks, and tells them of threads, forks, signals and exits. */
#include "monitor/plugins/files.h"
#include "monitor/plugins/heap.h"
#include "monitor/plugins/pause.h"
#include "monitor/plugins/state.h"
#include "monitor/plugins/tsc.h"
#include "monitor/reports/report.h"
#include "runtime/format.h"
#include "runtime/string.h"

#define FIRST_REALTIME_SIGNAL 32

static const Elf64_auxv_t *program_auxv;
static int32_t owner; /* the process whose memory this is. A child of vfork only borrows it */

static uint64_t swap_fs(uint64_t base)
{
    uint64_t old = 0;
    __asm__ volatile("rdfsbase %0; wrfsbase %1" : "=&r"(old) : "r"(base) : "memory");
    return old;
}

void hook_enter_fully(struct plugin_state *state)
{
    static const uint32_t initial_mxcsr = 0x1f80;
    vector_borrow(&state->vectors);
    /* The program may have unmasked exceptions, or filled the x87 stack. */
    __asm__ volatile("fninit; ldmxcsr %0" : : "m"(initial_mxcsr));
    if (running_plugin()->libc == NULL)
        return;
    pause_enter(state);
    state->program_fs = swap_fs(state->fs[state->plugin]);
}

void hook_leave_fully(struct plugin_state *state)
{
    if (running_plugin()->libc != NULL) {
        state->fs[state->plugin] = swap_fs(state->program_fs);
        pause_leave(state);
    }
    vector_return(&state->vectors);
}

static void step_libc(enum libc_step step)
{
    FOR_PLUGINS (i)
        if (settings.hooks->plugins[i].libc != NULL)
            AS_PLUGIN(i, running_plugin()->libc->step(step));
}

/* An event can come while all signals are blocked, and a hook's fault must still be caught. Returns the mask.
 */
static uint64_t event_begin(void)
{
    static const uint64_t reserved = RESERVED_SIGNALS;
    uint64_t mask = 0;
    AS_MONITOR(SYS_rt_sigprocmask, SIG_UNBLOCK, &reserved, &mask, sizeof mask);
    plugin_state()->in_event = true;
    return mask;
}

static void event_end(uint64_t mask)
{
    plugin_state()->in_event = false;
    if ((mask & RESERVED_SIGNALS) != 0)
        AS_MONITOR(SYS_rt_sigprocmask, SIG_BLOCK, &mask, NULL, sizeof mask);
}

static void tell(enum lz_event event, int32_t value)
{
    FOR_PLUGINS (i)
        if (plugin_at(i)->event != NULL)
            AS_PLUGIN(i, plugin_at(i)->event(event, value));
}

static void *or_exit(void *memory)
{
    if (memory == NULL)
        report_fatal(EXIT_CANNOT_RUN, "out of memory for a thread's plugins");
    return memory;
}

static void begin_thread(void)
{
    struct task *task = task_self();
    if (task->plugins == NULL) {
        task->plugins = or_exit(heap_pages(sizeof *task->plugins, KEY_PRIVATE));
        pause_add(task->plugins);
    }
    struct plugin_state *state = task->plugins;
    state->plugin = NO_PLUGIN;
    state->in_libc = false;
    state->return_count = 0;
    FOR_PLUGINS (i) {
        if (state->threads[i] == NULL)
            state->threads[i] = or_exit(lz_alloc(plugin_at(i)->thread_size));
        memset(state->threads[i], 0, plugin_at(i)->thread_size);
    }
}

static bool has_plugins(void)
{
    return settings.hooks != NULL && settings.hooks->plugin_count != 0;
}

void plugins_prepare(Elf64_auxv_t *auxv)
{
    for (program_auxv = auxv; settings.hooks != NULL && settings.hooks->hide_vdso && auxv->a_type != AT_NULL;
         auxv++)
        if (auxv->a_type == AT_SYSINFO_EHDR)
            *auxv = (Elf64_auxv_t){.a_type = AT_IGNORE};
}

uint64_t lz_auxv(uint64_t type)
{
    const Elf64_auxv_t *entry = program_auxv;
    while (entry->a_type != AT_NULL && entry->a_type != type)
        entry++;
    return entry->a_un.a_val;
}

void plugins_start(const char *program)
{
    if (!has_plugins())
        return;
    if (settings.hooks->trap_tsc && !tsc_trap())
        report_fatal(EXIT_UNUSABLE, "a plugin wants RDTSC, and the kernel will not trap it");
    if (!files_attach())
        report_fatal(EXIT_CANNOT_RUN, "cannot map the memory that plugins share with the supervisor");
    owner = task_self()->pid;
    begin_thread();
    step_libc(LIBC_START);
    FOR_PLUGINS (i) {
        const char *problem = NULL;
        if (plugin_at(i)->start != NULL)
            AS_PLUGIN(i, problem = plugin_at(i)->start(program));
        if (problem != NULL)
            report_fatal(EXIT_UNUSABLE, "plugin %s: %s", settings.hooks->plugins[i].name, problem);
    }
}

void plugins_born(bool forked)
{
    if (!has_plugins())
        return;
    if (forked) {
        owner = task_self()->pid;
        plugins_after_fork(0);
    } else {
        begin_thread();
    }
    /* A verdict is for one call, and a signal for one thread, not for one in each child. */
    plugin_state()->aside = plugin_state()->held_count = 0;
    plugin_state()->at_call = false;
    task_self()->paths = NULL;
    const uint64_t mask = event_begin();
    if (!forked)
        step_libc(LIBC_THREAD_BEGIN);
    tell(forked ? LZ_FORK : LZ_THREAD, task_self()->tid);
    event_end(mask);
}

/* Without the flush, both processes would write what stdio has buffered. */
void plugins_before_fork(void)
{
    if (!has_plugins())
        return;
    pause_others(true);
    step_libc(LIBC_FLUSH);
    files_before_fork();
}

void plugins_after_fork(int64_t result)
{
    if (!has_plugins())
        return;
    files_after_fork(result);
    pause_end(0);
}

/* The destructors run only once no other hook can, and not for a child that has borrowed the memory. */
void plugins_exit(enum lz_event event, int32_t status)
{
    if (plugin_state() == NULL) /* there is no plugin, or no program has been loaded yet */
        return;
    const uint64_t mask = event_begin();
    const bool is_last = event == LZ_EXIT && task_self()->pid == owner;
    const bool is_alone = is_last && pause_others(false);
    tell(event, status);
    step_libc(is_alone ? LIBC_EXIT : LIBC_FLUSH);
    if (is_last)
        pause_end(owner);
    else
        step_libc(LIBC_THREAD_END);
    event_end(mask);
    thread_self()->interrupt = false; /* a signal that came meanwhile must not keep the thread alive */
}

void plugins_exec(const char *program)
{
    if (plugin_state() == NULL)
        return;
    const uint64_t mask = event_begin();
    FOR_PLUGINS (i)
        if (plugin_at(i)->exec != NULL)
            AS_PLUGIN(i, plugin_at(i)->exec(program));
    step_libc(LIBC_FLUSH);
    event_end(mask);
}

void plugins_signalled(int32_t number)
{
    if (plugin_state() == NULL || !settings.hooks->sees_signals)
        return;
    const uint64_t mask = event_begin();
    tell(LZ_SIGNAL, number);
    event_end(mask);
}

/* As in the kernel, a signal that is not a real-time one is held only once. False if there is no room. */
static bool hold_until_call(struct plugin_state *state, const siginfo_t *info)
{
    for (uint32_t i = 0; i < state->held_count; i++)
        if (state->held[i].si_signo == info->si_signo && info->si_signo < FIRST_REALTIME_SIGNAL)
            return true;
    if (state->held_count == HELD_SIGNALS)
        return false;
    state->held[state->held_count++] = *info;
    return true;
}

bool plugins_admit_signal(const siginfo_t *info)
{
    struct plugin_state *state = plugin_state();
    if (state == NULL || !settings.hooks->sees_signals)
        return true;
    const bool at_call = state->at_call;
    enum lz_verdict verdict = LZ_CONTINUE;
    const uint64_t mask = event_begin();
    FOR_PLUGINS (i)
        if (plugin_at(i)->signal != NULL && verdict == LZ_CONTINUE)
            AS_PLUGIN(i, verdict = plugin_at(i)->signal(info, at_call));
    event_end(mask);
    state->at_call = false;
    return verdict == LZ_CONTINUE || (verdict == LZ_AGAIN && !hold_until_call(state, info));
}

const char *plugins_running(void)
{
    return plugin_state() != NULL && plugin_state()->plugin != NO_PLUGIN ? running_plugin()->name : NULL;
}

void plugins_check_fault(const siginfo_t *info, uint64_t address, bool is_certain)
{
    static const char names[][8] = {[SIGILL] = "SIGILL", [SIGTRAP] = "SIGTRAP", [SIGBUS] = "SIGBUS",
                                    [SIGFPE] = "SIGFPE", [SIGSEGV] = "SIGSEGV", [SIGSYS] = "SIGSYS"};
    if (plugins_running() == NULL)
        return;
    const struct plugin *plugin = running_plugin();
    const bool in_its_code = address >= plugin->start && address < plugin->end;
    if (!in_its_code && !is_certain)
        return;
    char text[256];
    format(text, sizeof text, "%s at %s%s0x%lx, for the address 0x%lx", names[info->si_signo],
           in_its_code ? plugin->name : "", in_its_code ? "+" : "",
           address - (in_its_code ? plugin->start : 0), (uint64_t)info->si_addr);
    monitor_tampered(text);
}
