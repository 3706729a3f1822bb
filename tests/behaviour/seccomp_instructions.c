/* A filter computes with every instruction, and sees each argument and the address of the call. */
#include "tests/behaviour/support/filters.h"

#define X_IS_SECOND_ARGUMENT LOAD(args[1]), BPF_STMT(BPF_MISC | BPF_TAX, 0)

static uint32_t operation;

/* For fsync and close, the low 11 bits of what `body` leaves in A are the errno. */
static void install(const struct sock_filter *body, size_t length)
{
    struct sock_filter code[32] = {LOAD(nr), IF_EQUAL(SYS_fsync, 2, 0), IF_EQUAL(SYS_close, 1, 0),
                                   RETURN(SECCOMP_RET_ALLOW)};
    const struct sock_filter end[] = {BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 0x7ff),
                                      BPF_STMT(BPF_ALU | BPF_OR | BPF_K, SECCOMP_RET_ERRNO | 0x800),
                                      BPF_STMT(BPF_RET | BPF_A, 0)};
    memcpy(code + 4, body, length * sizeof *body);
    memcpy(code + 4 + length, end, sizeof end);
    CHECK(install_filter(code, 4 + length + COUNT(end), 0) == 0);
}

static void expect_result(uint64_t a, uint64_t b, uint64_t wanted)
{
    EXPECT_ERROR(syscall(SYS_fsync, a, b), (int)(wanted & 0x7ff) | 0x800);
    EXPECT_ERROR(syscall(SYS_close, a, b), (int)(wanted & 0x7ff) | 0x800);
}

static void arithmetic(void)
{
    const uint32_t a = 0xfedcba98U + this_round;
    const uint32_t b = 3 + this_round;
    const uint32_t results[] = {[BPF_ADD >> 4] = a + b,  [BPF_SUB >> 4] = a - b,  [BPF_MUL >> 4] = a * b,
                                [BPF_DIV >> 4] = a / b,  [BPF_OR >> 4] = a | b,   [BPF_AND >> 4] = a & b,
                                [BPF_LSH >> 4] = a << b, [BPF_RSH >> 4] = a >> b, [BPF_NEG >> 4] = -a,
                                [BPF_XOR >> 4] = a ^ b};
    const uint32_t source = this_round % 2 == 0 || operation == BPF_NEG ? BPF_K : BPF_X;
    const struct sock_filter body[] = {X_IS_SECOND_ARGUMENT, LOAD(args[0]),
                                       BPF_STMT(BPF_ALU | operation | source, source == BPF_K ? b : 0)};
    install(body, COUNT(body));
    expect_result(a, source == BPF_X ? b : 0, results[operation >> 4]);
    finish();
}

static void division_by_zero(void)
{
    const struct sock_filter body[] = {X_IS_SECOND_ARGUMENT, BPF_STMT(BPF_ALU | BPF_DIV | BPF_X, 0)};
    CHECK(prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) == 0);
    install(body, COUNT(body));
    syscall(SYS_fsync, -1L, 0L);
    finish();
}

static void comparison(void)
{
    const uint32_t b = 0x80000002;
    const struct sock_filter body[] = {
        X_IS_SECOND_ARGUMENT,
        LOAD(args[0]),
        BPF_JUMP(BPF_JMP | operation | (this_round % 2 == 0 ? BPF_K : BPF_X), b, 0, 2),
        BPF_STMT(BPF_LD | BPF_IMM, 1),
        BPF_STMT(BPF_JMP | BPF_JA, 1),
        BPF_STMT(BPF_LD | BPF_IMM, 0)};
    install(body, COUNT(body));
    expect_result(1, b, false);
    expect_result(b, b, operation != BPF_JGT);
    expect_result(b + 1, b, operation != BPF_JEQ);
    finish();
}

static void memory(void)
{
    const struct sock_filter body[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1]) + 4),
        BPF_STMT(BPF_ST, 15),
        BPF_STMT(BPF_LDX | BPF_W | BPF_LEN, 0),
        BPF_STMT(BPF_STX, 0),
        BPF_STMT(BPF_LDX | BPF_IMM, 9),
        BPF_STMT(BPF_MISC | BPF_TXA, 0),
        BPF_STMT(BPF_LDX | BPF_MEM, 15),
        BPF_STMT(BPF_ALU | BPF_MUL | BPF_X, 0),
        BPF_STMT(BPF_MISC | BPF_TAX, 0),
        BPF_STMT(BPF_LD | BPF_MEM, 0),
        BPF_STMT(BPF_ALU | BPF_ADD | BPF_X, 0)};
    install(body, COUNT(body));
    expect_result(-1, UINT64_C(5) << 32, sizeof(struct seccomp_data) + 45);
    finish();
}

static void address(void)
{
    const struct sock_filter body[] = {LOAD(instruction_pointer)};
    const uint8_t *site = (const uint8_t *)syscall;
    while (site[-2] != 0x0f || site[-1] != 0x05 || site < (const uint8_t *)syscall + 2)
        site++;
    install(body, COUNT(body));
    expect_result(-1, 0, (uintptr_t)site);
    finish();
}

void behaviour(void)
{
    static const uint32_t sums[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_OR,
                                    BPF_AND, BPF_LSH, BPF_RSH, BPF_NEG, BPF_XOR};
    static const uint32_t tests[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    syscall(SYS_close, -1L); /* so that later rounds start with a rewritten site */
    for (size_t i = 0; i < COUNT(sums); i++) {
        operation = sums[i];
        EXPECT_EQUAL(in_child(arithmetic), 0);
    }
    for (size_t i = 0; i < COUNT(tests); i++) {
        operation = tests[i];
        EXPECT_EQUAL(in_child(comparison), 0);
    }
    EXPECT_EQUAL(in_child(division_by_zero), SIGSYS);
    EXPECT_EQUAL(in_child(memory), 0);
    EXPECT_EQUAL(in_child(address), 0);
}
