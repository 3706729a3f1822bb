/* Takes a system call through the hooks of the plugins, in their order, and keeps each from seeing an
 * interrupted call twice. */
#include "monitor/domains/domain.h"
#include "monitor/plugins/state.h"
#include "runtime/string.h"

struct attempt_key attempt_key(uint64_t number, const uint64_t arg[6])
{
    const struct registers *registers = program_registers();
    return (struct attempt_key){registers->rip,
                                registers->rsp,
                                number,
                                thread_self()->domain,
                                {arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]}};
}

/* Only the very same call from the same place can resume an attempt that was set aside, and only once. */
struct attempt *attempt_resume(struct plugin_state *state, struct attempt_key key)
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
struct attempt *attempt_begin(struct plugin_state *state)
{
    if (state->aside == (1U << ATTEMPTS) - 1)
        state->aside &= ~(1U << state->evicted++ % ATTEMPTS);
    state->attempt = (uint32_t)__builtin_ctz(~state->aside);
    struct attempt *attempt = &state->attempts[state->attempt];
    attempt->next = attempt->entered = attempt->shared = 0;
    return attempt;
}

void attempt_set_aside(struct plugin_state *state, struct attempt_key key)
{
    state->attempts[state->attempt].key = key;
    state->aside |= 1U << state->attempt;
}

/* A plugin that changes the number hands the call to those that want the new one. */
static enum lz_verdict run_before(struct attempt *attempt)
{
    for (; attempt->next < settings.hooks->plugin_count; attempt->next++) {
        const uint32_t i = attempt->next;
        enum lz_verdict verdict = LZ_CONTINUE;
        if ((hooks_of(settings.hooks, attempt->call.number)->plugins >> i & 1) == 0)
            continue;
        if (plugin_at(i)->before != NULL)
            AS_PLUGIN(i, verdict = plugin_at(i)->before(&attempt->call));
        if (verdict != LZ_CONTINUE)
            return verdict;
        attempt->entered |= (uint32_t)(plugin_at(i)->after != NULL) << i;
    }
    return LZ_CONTINUE;
}

static void run_after(struct attempt *attempt)
{
    for (uint32_t i = settings.hooks->plugin_count; attempt->entered != 0 && i-- > 0;)
        if ((attempt->entered >> i & 1) != 0)
            AS_PLUGIN(i, plugin_at(i)->after(&attempt->call));
}

/* Gives the signals that a plugin has held back to the kernel. True if one is now waiting for its handler. */
static bool release_signals(struct plugin_state *state)
{
    if (state->held_count == 0 || thread_self()->domain != 0)
        return false;
    for (uint32_t i = 0; i < state->held_count; i++)
        lz_signal(&state->held[i]);
    state->held_count = 0;
    return thread_self()->interrupt;
}

const struct call *plugins_before(const struct call *call)
{
    struct plugin_state *state = plugin_state();
    struct attempt *attempt =
        state->aside != 0 ? attempt_resume(state, attempt_key(call->number, call->arg)) : NULL;
    if (attempt == NULL) {
        attempt = attempt_begin(state);
        attempt->call.number = call->number;
        attempt->call.domain = thread_self()->domain;
        memcpy(attempt->call.arg, call->arg, sizeof call->arg);
    }
    struct lz_call *seen = &attempt->call;
    seen->result = 0;
    state->paths.name[0][0] = state->paths.name[1][0] = '\0';
    const enum lz_verdict verdict = release_signals(state) ? LZ_AGAIN : run_before(attempt);
    if (verdict == LZ_CONTINUE && domain_may_call(seen->number)) {
        task_self()->paths = attempt->entered != 0 ? &state->paths : NULL;
        return &attempt->made;
    }
    /* INTERRUPTED and REGISTERS_SET, the two least values, must not come from a plugin. */
    seen->result = verdict == LZ_CONTINUE         ? -EPERM
                   : verdict == LZ_AGAIN          ? INTERRUPTED
                   : seen->result > REGISTERS_SET ? seen->result
                                                  : -ERANGE;
    return NULL;
}

int64_t plugins_after(const struct call *call, bool was_made, int64_t result)
{
    struct plugin_state *state = plugin_state();
    struct attempt *attempt = &state->attempts[state->attempt];
    task_self()->paths = NULL;
    result = was_made ? result : attempt->call.result;
    /* clone and execve leave all signals blocked, and a hook's copy may fault. A domain can make neither. */
    if (attempt->entered != 0 && result != INTERRUPTED && thread_self()->domain == 0)
        sigstack_unblock();
    state->at_call = thread_self()->interrupt && thread_self()->domain == 0;
    if (result == INTERRUPTED && !settings.hooks->sees_restarts)
        attempt_set_aside(state, attempt_key(call->number, call->arg));
    if (result == INTERRUPTED || attempt->entered == 0)
        return result;
    attempt->call.result = result == REGISTERS_SET ? (int64_t)program_registers()->rax : result;
    run_after(attempt);
    if (result == REGISTERS_SET)
        return result;
    return attempt->call.result > REGISTERS_SET ? attempt->call.result : -ERANGE;
}
