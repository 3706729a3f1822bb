#include "cli/launch/filter.h"

#include "cli/launch/domain_rules.h"
#include "cli/launch/filter_numbers.h"

#include <string.h>

/* True for a call that the table lets run in place, and this run does not. A denied call is mediated: the
 * monitor refuses it, and may need it itself. */
static bool loses_freedom(const struct launch_request *request, uint32_t number)
{
    const enum syscall_class class = syscall_row(number)->class;
    if (class != CLASS_FREE && class != CLASS_FREE_IF && class != CLASS_METADATA)
        return false;
    const char *denied_by = NULL;
    const struct call_hooks *hooks = request->hooks != NULL ? hooks_of(request->hooks, number) : NULL;
    if ((syscall_row(number)->flags & RETURNS_PEER) != 0 &&
        (request->network.resolver_port != 0 || request->binds_mapped_names))
        return true;
    if ((syscall_row(number)->flags & NEEDS_SCOPE) != 0 && request->lacks_signal_scope)
        return true;
    return request->intercept_all || request->domains.confined != 0 ||
           (hooks != NULL && (hooks->plugins != 0 || hooks->traced)) ||
           !policy_call(request->profile.policy, number, &denied_by) ||
           domain_rules_deny_call(&request->domains, number) ||
           (class == CLASS_METADATA && (request->virtual_paths || request->may_chroot));
}

void filter_mark_gated(const struct launch_request *request, bool *gated)
{
    for (uint32_t number = 0; number < SYSCALL_LIMIT; number++)
        gated[number] = syscall_row(number)->class == CLASS_MEDIATED || loses_freedom(request, number);
}

static size_t compile_numbers(struct sock_filter *program, size_t room, const struct launch_request *request)
{
    bool gated[SYSCALL_LIMIT];
    for (uint32_t number = 0; number < SYSCALL_LIMIT; number++)
        gated[number] = loses_freedom(request, number);
    return filter_numbers(gated, program, room);
}

uint16_t filter_compile(struct sock_filter *program, size_t room, const struct launch_request *request,
                        uint64_t start, uint64_t end, uint32_t secret)
{
    enum {
        LOAD_HIGH,
        TEST_HIGH,
        LOAD_LOW,
        TEST_START,
        TEST_END,
        LOAD_6,
        TEST_6,
        LOAD_5,
        TEST_5,
        LOAD_1,
        TEST_1,
        ALLOW,
        TRAP,
        TEST_LENGTH
    };
#define TO(target, from) ((target) - (from)-1)
    const uint32_t pointer = offsetof(struct seccomp_data, instruction_pointer);
    const struct sock_filter test[TEST_LENGTH] = {
        [LOAD_HIGH] = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, pointer + 4),
        [TEST_HIGH] = BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(start >> 32), 0, TO(TRAP, TEST_HIGH)),
        [LOAD_LOW] = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, pointer),
        [TEST_START] = BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, (uint32_t)start, 0, TO(TRAP, TEST_START)),
        [TEST_END] = BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, (uint32_t)end, TO(TRAP, TEST_END),
                              secret != 0 ? 0 : TO(ALLOW, TEST_END)),
        [LOAD_6] = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[5]) + 4),
        [TEST_6] = BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, secret, TO(ALLOW, TEST_6), 0),
        [LOAD_5] = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[4]) + 4),
        [TEST_5] = BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, secret, TO(ALLOW, TEST_5), 0),
        [LOAD_1] = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0]) + 4),
        [TEST_1] = BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, secret, 0, TO(TRAP, TEST_1)),
        [ALLOW] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        [TRAP] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
    };
    const size_t length = compile_numbers(program, room, request);
    if (length == 0 || length + TEST_LENGTH > room || start >> 32 != end >> 32)
        return 0;
    for (size_t i = 0; i < length; i++)
        if (program[i].code == (BPF_RET | BPF_K) && program[i].k == IF_FROM_MONITOR)
            program[i] = (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, (uint32_t)TO(length, i));
    memcpy(program + length, test, sizeof test);
    return (uint16_t)(length + TEST_LENGTH);
}
