/* A binary search among the runs of numbers that have one outcome. libseccomp would test each number, and the
 * kernel takes about a microsecond for each instruction of a filter that it installs. */
#include "cli/launch/filter_numbers.h"

#include <linux/audit.h>
#include <string.h>

/* A conditional jump reaches 255 instructions, so each block of numbers has a search and outcomes of its own.
 */
#define BLOCK (SYSCALL_LIMIT / 2)
#define HEAD 6
_Static_assert(BLOCK <= 256, "every jump must reach its block's outcomes");

enum outcome { ALLOW, TRAP, MEDIATE, BY_ARGUMENT, OUTCOMES };

struct run {
    uint32_t first;
    enum outcome outcome;
};

static enum outcome outcome_of(uint32_t number, bool gated)
{
    const struct syscall_row *row = syscall_row(number);
    if (row->class == CLASS_UNKNOWN || row->class == CLASS_REFUSED)
        return TRAP;
    if (gated || row->class == CLASS_MEDIATED)
        return MEDIATE;
    return deciding_argument(row) >= 0 ? BY_ARGUMENT : ALLOW;
}

/* Writes the `count` - 1 tests that tell the runs apart, from `at` on. Returns where their search begins. */
/* NOLINTNEXTLINE(misc-no-recursion): it is 8 deep at most */
static struct sock_filter *write_search(const struct run *runs, size_t count, struct sock_filter *at,
                                        struct sock_filter *outcomes)
{
    if (count == 1)
        return outcomes + runs->outcome;
    const size_t half = count / 2;
    const ptrdiff_t lower = write_search(runs, half, at + 1, outcomes) - at - 1;
    const ptrdiff_t upper = write_search(runs + half, count - half, at + half, outcomes) - at - 1;
    *at = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, runs[half].first, (uint8_t)upper,
                                       (uint8_t)lower);
    return at;
}

/* Returns the place of the last outcome, which is left for the caller to write. */
static struct sock_filter *write_block(const bool *gated, uint32_t first, struct sock_filter *at)
{
    struct run runs[BLOCK];
    size_t count = 0;
    for (uint32_t number = first; number < first + BLOCK; number++) {
        const enum outcome outcome = outcome_of(number, gated[number]);
        if (count < 2 || outcome != runs[count - 1].outcome) /* with two runs, the block begins with a test */
            runs[count++] = (struct run){number, outcome};
    }
    struct sock_filter *outcomes = at + count - 1;
    write_search(runs, count, at, outcomes);
    outcomes[ALLOW] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    outcomes[TRAP] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP);
    outcomes[MEDIATE] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, IF_FROM_MONITOR);
    return outcomes + BY_ARGUMENT;
}

static void write_jump(struct sock_filter *at, const struct sock_filter *target)
{
    *at = (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, (uint32_t)(target - at - 1));
}

/* int 0x80 traps for its architecture. An x32 number falls in the last run, whose row is empty. */
size_t filter_numbers(const bool gated[SYSCALL_LIMIT], struct sock_filter *program, size_t room)
{
    static const struct sock_filter head[HEAD - 1] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, BLOCK, 0, 1),
    };
    if (room < HEAD + 2 * (BLOCK + OUTCOMES) + argument_filter_length)
        return 0;
    memcpy(program, head, sizeof head);
    struct sock_filter *lower_end = write_block(gated, 0, program + HEAD);
    struct sock_filter *upper_end = write_block(gated, BLOCK, lower_end + 1);
    write_jump(program + HEAD - 1, lower_end + 1);
    write_jump(lower_end, upper_end);
    memcpy(upper_end, argument_filter, argument_filter_length * sizeof *program);
    return (size_t)(upper_end - program) + argument_filter_length;
}
