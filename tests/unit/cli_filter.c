/* The filter gives every call the outcome that the syscall table names, whichever calls a run gates. */
#include "cli/launch/filter_numbers.h"
#include "policy/bpf.h"

#include <linux/audit.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

#define X32 0x40000000U

static struct sock_filter program[1024];
static size_t length;

static uint32_t result_of(uint32_t architecture, uint32_t number, const uint64_t arg[ARGUMENT_COUNT])
{
    struct seccomp_data data = {.nr = (int)number, .arch = architecture};
    memcpy(data.args, arg, sizeof data.args);
    return bpf_run(program, length, &data);
}

static uint32_t expected(uint32_t number, bool gated, const uint64_t arg[ARGUMENT_COUNT])
{
    const struct syscall_row *row = syscall_row(number);
    if (row->class == CLASS_UNKNOWN || row->class == CLASS_REFUSED)
        return SECCOMP_RET_TRAP;
    bool mediated = gated || row->class == CLASS_MEDIATED ||
                    (row->class == CLASS_FREE_IF && arg[row->index] != row->value);
    if (number == SYS_setsockopt)
        mediated = gated || arg[1] != IPPROTO_TCP || (arg[2] != TCP_NODELAY && arg[2] != TCP_CORK);
    for (size_t i = 0; i < ARGUMENT_COUNT; i++)
        mediated |= row->arg[i].type == ARG_ACCESS_MODE && (arg[i] & W_OK) != 0;
    return mediated ? IF_FROM_MONITOR : SECCOMP_RET_ALLOW;
}

static void check_every_call(const bool gated[SYSCALL_LIMIT])
{
    static const uint64_t values[] = {0, R_OK, W_OK, UINT64_C(1) << 32};
    length = filter_numbers(gated, program, sizeof program / sizeof *program);
    assert_true(length > 0);
    for (uint32_t number = 0; number < 2 * SYSCALL_LIMIT; number++)
        for (size_t i = 0; i < ARGUMENT_COUNT * sizeof values / sizeof *values; i++) {
            uint64_t arg[ARGUMENT_COUNT] = {0};
            arg[i % ARGUMENT_COUNT] = values[i / ARGUMENT_COUNT];
            assert_int_equal(result_of(AUDIT_ARCH_X86_64, number, arg),
                             expected(number, number < SYSCALL_LIMIT && gated[number], arg));
            assert_int_equal(result_of(AUDIT_ARCH_X86_64, number | X32, arg), SECCOMP_RET_TRAP);
            assert_int_equal(result_of(AUDIT_ARCH_X86_64, ~number, arg), SECCOMP_RET_TRAP);
            assert_int_equal(result_of(AUDIT_ARCH_I386, number, arg), SECCOMP_RET_TRAP);
        }
}

static void none_or_all_gated(void **state)
{
    (void)state;
    bool gated[SYSCALL_LIMIT] = {0};
    check_every_call(gated);
    memset(gated, true, sizeof gated);
    check_every_call(gated);
}

/* This makes the most runs, and so the longest jumps. */
static void every_other_gated(void **state)
{
    (void)state;
    for (size_t odd = 0; odd < 2; odd++) {
        bool gated[SYSCALL_LIMIT];
        for (size_t i = 0; i < SYSCALL_LIMIT; i++)
            gated[i] = i % 2 == odd;
        check_every_call(gated);
    }
}

static void some_gated(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (long share = 1; share < 32; share++) {
        bool gated[SYSCALL_LIMIT];
        for (size_t i = 0; i < SYSCALL_LIMIT; i++)
            gated[i] = nrand48(seed) % 32 < share;
        check_every_call(gated);
    }
}

static void socket_options(void **state)
{
    (void)state;
    length = filter_numbers((const bool[SYSCALL_LIMIT]){0}, program, sizeof program / sizeof *program);
    for (uint64_t level = 0; level < 300; level++)
        for (uint64_t name = 0; name < 300; name++)
            for (uint64_t high = 0; high < 4; high++) {
                const uint64_t arg[ARGUMENT_COUNT] = {3, level | high % 2 << 32, name | high / 2 << 32};
                assert_int_equal(result_of(AUDIT_ARCH_X86_64, SYS_setsockopt, arg),
                                 expected(SYS_setsockopt, false, arg));
            }
}

static void too_little_room(void **state)
{
    (void)state;
    assert_int_equal(filter_numbers((const bool[SYSCALL_LIMIT]){0}, program, 16), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(none_or_all_gated),
                                       cmocka_unit_test(every_other_gated), cmocka_unit_test(some_gated),
                                       cmocka_unit_test(socket_options), cmocka_unit_test(too_little_room)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
