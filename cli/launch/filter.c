#include "cli/launch/filter.h"

#include "cli/launch/filter_numbers.h"

#include <string.h>

/* The row under this profile. A denied call is mediated: the monitor refuses it, and may need it itself. */
static struct row row_for(const struct launch_request *request, struct row row)
{
    const char *denied_by = NULL;
    const struct call_hooks *hooks = request->hooks != NULL ? hooks_of(request->hooks, row.number) : NULL;
    if (request->intercept_all || (hooks != NULL && (hooks->plugins != 0 || hooks->traced)) ||
        !policy_call(request->profile.policy, row.number, &denied_by) ||
        (row.free == UNLESS_VIRTUAL_PATHS && request->virtual_paths))
        row.free = NEVER;
    return row;
}

void filter_mark_gated(const struct launch_request *request, struct hooks *hooks)
{
    for (size_t i = 0; i < table_row_count; i++)
        if (table_rows[i].number < HOOKED_CALLS)
            hooks->calls[table_rows[i].number].gated = row_for(request, table_rows[i]).free == NEVER;
}

static size_t compile_numbers(struct sock_filter *program, size_t room, const struct launch_request *request)
{
    struct row rows[ROWS_MAX];
    for (size_t i = 0; i < table_row_count; i++)
        rows[i] = row_for(request, table_rows[i]);
    if (memcmp(rows, table_rows, table_row_count * sizeof *rows) != 0 || usual_filter_length > room)
        return filter_numbers(rows, program, room);
    memcpy(program, usual_filter, usual_filter_length * sizeof *program);
    return usual_filter_length;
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
