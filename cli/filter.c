#include "cli/filter.h"

#include "runtime/string.h"

#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <unistd.h>

/* libseccomp cannot test the instruction pointer, so it returns this, which becomes a jump to that test. */
#define IF_FROM_MONITOR SCMP_ACT_ERRNO(0)

#define ALWAYS (-1)
#define NEVER (-2)
#define UNLESS_VEILED (-3)

static const struct row {
    int32_t number;
    int32_t free; /* ALWAYS, NEVER, UNLESS_VEILED, or the argument that must be 0 */
} rows[] = {
#define FREE(number, name) {number, ALWAYS},
#define MEDIATED(number, name, handler) {number, NEVER},
#define FREE_IF_ZERO(number, name, argument, handler) {number, argument},
#define METADATA(number, name, handler) {number, UNLESS_VEILED},
#include "monitor/syscalls.def"
};

/* The row under this profile. A denied call is mediated: the monitor refuses it, and may need it itself. */
static struct row row_for(const struct launch_request *request, struct row row)
{
    const char *denied_by = NULL;
    if (request->intercept_all || !policy_call(request->profile.policy, row.number, &denied_by))
        row.free = NEVER;
    else if (row.free == UNLESS_VEILED)
        row.free = request->veiled ? NEVER : ALWAYS;
    return row;
}

static bool add_row(scmp_filter_ctx filter, struct row row)
{
    if (row.free < 0)
        return seccomp_rule_add(filter, row.free == ALWAYS ? SCMP_ACT_ALLOW : IF_FROM_MONITOR, row.number,
                                0) == 0;
    return seccomp_rule_add(filter, SCMP_ACT_ALLOW, row.number, 1, SCMP_CMP(row.free, SCMP_CMP_EQ, 0, 0)) ==
               0 &&
           seccomp_rule_add(filter, IF_FROM_MONITOR, row.number, 1, SCMP_CMP(row.free, SCMP_CMP_NE, 0, 0)) ==
               0;
}

static size_t compile_numbers(struct sock_filter *program, size_t room, const struct launch_request *request)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_TRAP);
    const int file = memfd_create("filter", MFD_CLOEXEC);
    /* int 0x80 and x32 numbers trap too. Level 2 is a binary search. */
    bool made = filter != NULL && file >= 0 &&
                seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_TRAP) == 0 &&
                seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2) == 0;
    for (size_t i = 0; i < COUNT_OF(rows) && made; i++)
        made = add_row(filter, row_for(request, rows[i]));
    const ssize_t size =
        made && seccomp_export_bpf(filter, file) == 0 ? pread(file, program, room * sizeof *program, 0) : 0;
    seccomp_release(filter);
    close(file);
    return size > 0 ? size / sizeof *program : 0;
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
