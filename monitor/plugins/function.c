/* Runs the hooks at the entry and at the return of a named function. The return is caught as a uretprobe's
 * is, by replacing the return address. All of this is in the program's hands, so nothing rests on it. */
#include "gate/program.h"
#include "monitor/code/function_hooks.h"
#include "monitor/plugins/state.h"
#include "runtime/string.h"
#include "scanner/elf.h"

#define ENTRY_NUMBER UINT64_MAX /* in the key of a function's entry */

static void return_with(int64_t result)
{
    struct registers *registers = program_registers();
    uint64_t caller = 0;
    if (!program_load(&caller, registers->rsp, sizeof caller) ||
        (caller >= ELF_ADDRESS_END && caller != RETURN_TRAP)) {
        sigstack_force(&protection_fault);
        return;
    }
    registers->rax = result;
    registers->rip = caller;
    registers->rsp += sizeof caller;
}

/* A longjmp leaves entries behind. The stack has since been used for something else, which shows them up. */
static void forget_stale_returns(struct plugin_state *state)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < state->return_count; i++) {
        uint64_t word = 0;
        const bool is_live = program_load(&word, state->returns[i].slot, sizeof word) && word == RETURN_TRAP;
        if (is_live)
            state->returns[kept++] = state->returns[i];
    }
    state->return_count = kept;
}

static void trap_return(uint64_t functions, const struct lz_call *call)
{
    static const uint64_t trap = RETURN_TRAP;
    struct plugin_state *state = plugin_state();
    struct pending_return pending = {.slot = program_registers()->rsp, .functions = functions};
    memcpy(pending.arg, call->arg, sizeof pending.arg);
    if (state->return_count == RETURNS)
        forget_stale_returns(state);
    if (state->return_count < RETURNS && program_load(&pending.caller, pending.slot, sizeof trap) &&
        program_store(pending.slot, &trap, sizeof trap))
        state->returns[state->return_count++] = pending;
}

/* Returns true if the function is to run. */
static bool run_entry_hooks(uint64_t functions)
{
    struct registers *saved = program_registers();
    uint64_t *const arguments[] = {&saved->rdi, &saved->rsi, &saved->rdx,
                                   &saved->rcx, &saved->r8,  &saved->r9};
    struct lz_call call = {0};
    enum lz_verdict verdict = LZ_CONTINUE;
    uint64_t returning = 0;
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        call.arg[i] = *arguments[i];
    attempt_begin(plugin_state());
    for (uint32_t i = 0; i < settings.hooks->function_count && verdict == LZ_CONTINUE; i++) {
        const struct named_function *function = &settings.hooks->functions[i];
        const struct lz_plugin *plugin = plugin_at(function->plugin);
        call.number = function->index;
        if ((functions >> i & 1) != 0 && plugin->function != NULL)
            AS_PLUGIN(function->plugin, verdict = plugin->function(&call));
        returning |= (uint64_t)(verdict == LZ_CONTINUE && plugin->returned != NULL) << i & functions;
    }
    if (returning != 0)
        trap_return(returning, &call);
    if (verdict != LZ_CONTINUE)
        return_with(call.result);
    for (size_t i = 0; i < COUNT_OF(arguments) && verdict == LZ_CONTINUE; i++)
        *arguments[i] = call.arg[i];
    return verdict == LZ_CONTINUE;
}

/* The newest entry for this place on the stack is the right one. After a tail call, it returns to the trap
 * again. */
static bool run_return_hooks(struct plugin_state *state)
{
    struct registers *saved = program_registers();
    uint32_t found = state->return_count;
    while (found > 0 && state->returns[found - 1].slot + sizeof(uint64_t) != saved->rsp)
        found--;
    if (found == 0)
        return false;
    const struct pending_return pending = state->returns[found - 1];
    memmove(&state->returns[found - 1], &state->returns[found],
            (state->return_count-- - found) * sizeof pending);
    struct lz_call call = {.result = (int64_t)saved->rax};
    memcpy(call.arg, pending.arg, sizeof call.arg);
    saved->rip = pending.caller;
    attempt_begin(state);
    for (uint32_t i = settings.hooks->function_count; i-- > 0;) {
        const struct named_function *function = &settings.hooks->functions[i];
        call.number = function->index;
        if ((pending.functions >> i & 1) != 0)
            AS_PLUGIN(function->plugin, plugin_at(function->plugin)->returned(&call));
    }
    saved->rax = call.result;
    return true;
}

bool plugins_function_trapped(void)
{
    if (program_registers()->rip == RETURN_TRAP)
        return plugin_state() != NULL && run_return_hooks(plugin_state());
    uint64_t stub = 0;
    const uint64_t functions = function_hooks_at(program_registers()->rip, &stub);
    if (functions != 0 && (attempt_resume(plugin_state(), attempt_key(ENTRY_NUMBER, LZ_ARGS(0))) != NULL ||
                           run_entry_hooks(functions)))
        program_registers()->rip = stub;
    return functions != 0;
}

void plugins_rewound(uint64_t from)
{
    uint64_t stub = 0;
    if (function_hooks_at(program_registers()->rip, &stub) == 0 || stub != from)
        return;
    attempt_begin(plugin_state());
    attempt_set_aside(plugin_state(), attempt_key(ENTRY_NUMBER, LZ_ARGS(0)));
}
