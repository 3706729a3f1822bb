#include "tests/support/scanner_checks.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define ADDRESS UINT64_C(0x7f0000000000)
#define SYSCALL "\x0f\x05"
#define AFTER "\x48\x3d\x00\xf0\xff\xff" /* cmp $-4096, %rax */

static struct buffer memory;
static struct patch_plan plans[2];

/* Plans for the last syscall in the code, which lies at `address`. */
static size_t plan_last(const char *code, size_t size, uint64_t address, bool start_known)
{
    const char *opcode = memrchr(code, 0x05, size);
    assert_non_null(opcode);
    return check_plans_for_syscall(buffer_init(&memory, code, size, address), start_known ? address : 0,
                                   address + (opcode - 1 - code), plans);
}

#define PLAN_AT(address, code) plan_last(code, sizeof(code) - 1, address, true)
#define PLAN(code) PLAN_AT(ADDRESS, code)
#define PLAN_BLIND(code) plan_last(code, sizeof(code) - 1, ADDRESS, false)

static void a_long_instruction_reaches_as_far_as_a_jump(void **state)
{
    (void)state;
    assert_int_equal(PLAN("\xb8\x01\x01\x00\x00" SYSCALL AFTER), 2);
    assert_int_equal(plans[0].kind, PATCH_BEFORE);
    assert_int_equal(plans[0].stub_low, ADDRESS + JUMP_SIZE + INT32_MIN);
    assert_int_equal(plans[0].stub_high, ADDRESS + JUMP_SIZE + INT32_MAX);
    assert_int_equal(plans[1].kind, PATCH_SYSCALL);
}

static void a_short_instruction_is_a_pun(void **state)
{
    (void)state;
    assert_int_equal(PLAN("\x31\xc0" SYSCALL AFTER), 2);
    assert_int_equal(plans[0].stub_low, ADDRESS + JUMP_SIZE + 0x48050f00);
    assert_int_equal(plans[0].stub_high, ADDRESS + JUMP_SIZE + 0x48050fff);
    assert_int_equal(PLAN("\x58" SYSCALL "\xc3\x90\x90"), 2);
    assert_int_equal(plans[0].stub_low, ADDRESS + JUMP_SIZE + (int32_t)0x90c3050f);
    assert_int_equal(plans[0].stub_high, plans[0].stub_low);
}

static void a_moved_operand_must_stay_in_reach(void **state)
{
    (void)state;
    assert_int_equal(PLAN("\x48\x8d\x35\x00\x00\x00\x70" SYSCALL AFTER), 2);
    assert_int_equal(plans[0].stub_low, ADDRESS + 0x70000000 - INT32_MAX);
}

static void stubs_stay_in_user_space(void **state)
{
    (void)state;
    assert_int_equal(PLAN_AT(0x400000, "\xb8\x01\x01\x00\x00" SYSCALL "\xc3\x90\x90"), 1);
    assert_int_equal(plans[0].stub_low, 0x10000);
    assert_int_equal(PLAN_AT(ELF_ADDRESS_END - 0x10000, "\x31\xc0" SYSCALL "\x48\x48\x48"), 0);
}

static void the_syscall_itself_is_the_fallback(void **state)
{
    (void)state;
    assert_int_equal(PLAN_BLIND("\xb8\x01\x01\x00\x00" SYSCALL AFTER), 1);
    assert_int_equal(plans[0].kind, PATCH_SYSCALL);
    assert_int_equal(PLAN(SYSCALL AFTER), 1);
    assert_int_equal(PLAN("\xf3\x0f\x1e\xfa" SYSCALL AFTER), 1);
    assert_int_equal(PLAN("\x06\x31\xc0" SYSCALL AFTER), 1);
    assert_int_equal(plans[0].kind, PATCH_SYSCALL);
}

static void unsafe_sites_are_declined(void **state)
{
    (void)state;
    assert_int_equal(PLAN("\x31\xc0\x04\x05" AFTER), 0);            /* no syscall */
    assert_int_equal(PLAN("\xb8" SYSCALL "\x00\x00" AFTER), 0);     /* inside an immediate */
    assert_int_equal(PLAN("\x31\xc0\x48" SYSCALL AFTER), 0);        /* has a prefix */
    assert_int_equal(PLAN_BLIND("\x66\x48" SYSCALL AFTER), 0);      /* would be a 16-bit jump */
    assert_int_equal(PLAN("\xb0\x66" SYSCALL AFTER), 2);            /* not if the 66 is an operand */
    assert_int_equal(PLAN_BLIND("\x31\xc0" SYSCALL "\x90\xc3"), 0); /* too near the end for a pun */
}

static void signal_returns_are_left_alone(void **state)
{
    (void)state;
    assert_int_equal(PLAN("\x48\xc7\xc0\x0f\x00\x00\x00" SYSCALL AFTER), 0);
    assert_int_equal(PLAN_BLIND("\x48\xc7\xc0\x0f\x00\x00\x00" SYSCALL AFTER), 0);
    assert_int_equal(PLAN_BLIND("\xb8\x0f\x00\x00\x00" SYSCALL AFTER), 0);
    assert_int_equal(PLAN("\x48\xc7\xc0\x0e\x00\x00\x00" SYSCALL AFTER), 2);
}

static size_t expect_text(const uint8_t *code, size_t offset, const char *text)
{
    struct decoded decoded;

    assert_string_equal(zydis_text(code + offset, STUB_MAX - offset, ZYDIS_RUNTIME_ADDRESS_NONE).string,
                        text);
    assert_true(zydis_decode(code + offset, STUB_MAX - offset, &decoded));
    return offset + decoded.instruction.length;
}

static void an_xrstor_stub_spills_then_enters_the_gate(void **state)
{
    (void)state;
    static const char bytes[] = "\x0f\xae\x2f" AFTER;
    const uint64_t gate = 0x123456789abc;
    struct instruction instruction;
    uint8_t code[STUB_MAX] = {0};
    uint8_t head = 0;

    buffer_init(&memory, bytes, sizeof(bytes), ADDRESS);
    assert_true(decode_at(&memory.reader, ADDRESS + 3, &instruction));
    assert_false(patch_xrstor(&memory.reader, &instruction, plans));
    assert_true(decode_at(&memory.reader, ADDRESS, &instruction));
    assert_true(patch_xrstor(&memory.reader, &instruction, plans));
    check_plan(&memory.reader, plans);

    const size_t size = patch_stub(plans, plans->stub_low, 0x12345678, gate, code, &head);
    size_t offset = expect_text(code, 0, "lea rsp, [rsp-0x98]");
    offset = expect_text(code, offset, "mov [rsp], rax");
    offset = expect_text(code, offset, "mov [rsp+0x08], rcx");
    offset = expect_text(code, offset, "mov [rsp+0x10], r11");
    assert_int_equal(offset, head);
    offset = expect_text(code, offset, "mov r11, rdx");
    offset = expect_text(code, offset, "mov rcx, 0x1234567800000000");
    offset = expect_text(code, offset, "jmp [rip+0x02]") + 2;
    assert_int_equal((plans->stub_low + offset) % sizeof(gate), 0);
    assert_memory_equal(code + offset, &gate, sizeof(gate));
    assert_int_equal(offset + sizeof(gate), size);
}

/* Writes one valid instruction, with random bytes after it, and returns its length. */
static size_t random_instruction(uint64_t *seed, uint8_t code[INSTRUCTION_MAX])
{
    struct decoded decoded;

    do {
        for (size_t i = 0; i < INSTRUCTION_MAX; i++)
            code[i] = (uint8_t)random_below(seed, 256);
        code[1 + random_below(seed, 8)] = 0x05; /* as a ModRM byte, rip-relative */
    } while (!zydis_decode(code, INSTRUCTION_MAX, &decoded) ||
             decoded.instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX);
    return decoded.instruction.length;
}

static void plans_for_random_code_agree_with_zydis(void **state)
{
    (void)state;
    static const uint64_t addresses[] = {0x10000, 0x400000, 0x555500000000, ELF_ADDRESS_END - 0x1000};
    uint64_t seed = 4;
    size_t puns = 0;
    size_t relative = 0;

    for (size_t round = 0; round < 40000; round++) {
        const uint64_t address = addresses[round % COUNT_OF(addresses)];
        uint8_t code[3 * INSTRUCTION_MAX] = {0};
        const size_t before = random_instruction(&seed, code);
        const size_t call = before + random_instruction(&seed, code + before);
        code[call] = 0x0f;
        code[call + 1] = 0x05;

        buffer_init(&memory, code, sizeof(code), address);
        if (check_plans_for_syscall(&memory.reader, address, address + call, plans) == 0 ||
            plans[0].kind != PATCH_BEFORE)
            continue;
        assert_int_equal(plans[0].replaced.address, address + before);
        puns += plans[0].replaced.length < JUMP_SIZE;
        relative += plans[0].replaced.rip_offset != 0;
    }
    assert_true(puns > 5000 && relative > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_instruction_reaches_as_far_as_a_jump),
        cmocka_unit_test(a_short_instruction_is_a_pun),
        cmocka_unit_test(a_moved_operand_must_stay_in_reach),
        cmocka_unit_test(stubs_stay_in_user_space),
        cmocka_unit_test(the_syscall_itself_is_the_fallback),
        cmocka_unit_test(unsafe_sites_are_declined),
        cmocka_unit_test(signal_returns_are_left_alone),
        cmocka_unit_test(an_xrstor_stub_spills_then_enters_the_gate),
        cmocka_unit_test(plans_for_random_code_agree_with_zydis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
