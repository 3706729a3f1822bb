/* Generated code gives the right results when its bytes spell XRSTOR or WRPKRU, and its writer reads them
 * back. */
#include "tests/behaviour/support/behaviour.h"

#include <ucontext.h>

/* Templates, each a function of (count, memory) that may be copied anywhere. */
/* clang-format off */
__asm__(
    ".section .rodata\n"
    ".set K, 0x1228ae0f\n"
    ".macro template name\n .globl \\name, \\name\\()_end\n \\name:\n .endm\n"

    "template mixer\n"
    "   push %rbx\n mov %rdi, %rcx\n mov $K, %eax\n lea -K(%rsi), %rbx\n"
    "1: xor $K, %eax\n imul $K, %eax, %edx\n lea K(%rdx, %rcx), %eax\n addl $K, (%rsi)\n add K(%rbx), %eax\n"
    "   add 3f(%rip), %eax\n cmp $K, %eax\n jb 2f\n rol $15, %eax\n"
    "2: loop 1b\n pop %rbx\n ret\n"
    "3: .long 0xef010f\n"
    "mixer_end:\n"

    "template caller\n"
    "   call 1f\n0: lea 0b(%rip), %rdx\n sub %rdx, %rax\n lea 2f(%rip), %rdx\n call *%rdx\n ret\n"
    "1: mov (%rsp), %rax\n ret\n"
    "2: push $K\n add (%rsp), %rax\n pop %rdx\n ret\n"
    "caller_end:\n"

    "template system_call\n"
    "   mov $K, %edi\n mov $3, %eax\n syscall\n1: lea 1b(%rip), %rdx\n sub %rdx, %rcx\n add %rcx, %rax\n ret\n"
    "system_call_end:\n"

    "template faulter\n"
    "   mov $7, %eax\n mov $9, %edx\n addl $K, (%rsi)\n add %edx, %eax\n ret\n"
    "faulter_end:\n"
    ".text\n");
/* clang-format on */
extern const uint8_t mixer[], mixer_end[], caller[], caller_end[], system_call[], system_call_end[],
    faulter[], faulter_end[];

typedef long function(long count, void *memory);

static const volatile uint32_t constant = 0x1228ae0f;
static uint8_t *pages;
static volatile bool stopped_elsewhere, mixing;
static atomic_int stopped_inside;

static function *place(size_t offset, const uint8_t *start, const uint8_t *end)
{
    memcpy(pages + offset, start, (uintptr_t)end - (uintptr_t)start);
    return (function *)(uintptr_t)(pages + offset);
}

static uint32_t mixed(uint32_t count)
{
    const uint32_t k = constant;
    uint32_t value = k;
    for (uint32_t sum = 0; count > 0; count--) {
        sum += k;
        value = (value ^ k) * k + count + k + sum + ((k & 0xff) | 0xef0100);
        value = value < k ? value : value << 15 | value >> 17;
    }
    return value;
}

static void expect_mixed(function *code, uint32_t count)
{
    uint32_t sum = 0;
    mixing = true;
    const uint32_t result = (uint32_t)code(count, &sum);
    mixing = false;
    EXPECT_EQUAL(result, mixed(count));
}

static void look(int number, siginfo_t *info, void *context)
{
    extern const uint8_t __executable_start[], __etext[];
    const uintptr_t at = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    const bool inside = at - (uintptr_t)pages < 2 * PAGE;
    stopped_inside += inside;
    stopped_elsewhere |=
        mixing && !inside && (at < (uintptr_t)__executable_start || at >= (uintptr_t)__etext);
    count_signal(number, info, context);
}

static void under_signals(function *code)
{
    on_signal(SIGALRM, look, 0);
    for (stopped_inside = 0; stopped_inside < 4;) {
        signals_counted = 0;
        alarm_in(50 + 10 * stopped_inside);
        while (signals_counted == 0)
            expect_mixed(code, 20000);
    }
    EXPECT(!stopped_elsewhere);
}

/* The handler sees the faulting instruction's own address and registers, and mends its pointer. */
static void mend(int number, siginfo_t *info, void *context)
{
    static uint32_t word;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    EXPECT(registers[REG_RIP] == (greg_t)pages + 10 && registers[REG_RAX] == 7 && registers[REG_RDX] == 9);
    EXPECT(info->si_addr == bad_address);
    registers[REG_RSI] = (greg_t)&word;
    count_signal(number, info, context);
}

void behaviour(void)
{
    pages = map_pages(2, PROT_READ | PROT_WRITE | PROT_EXEC);
    /* Over the rounds, the page border cuts through each banned sequence of the first instructions. */
    function *code = place(PAGE - this_round, mixer, mixer_end);
    expect_mixed(code, 1000);
    EXPECT(memcmp(pages + PAGE - this_round, mixer, (uintptr_t)mixer_end - (uintptr_t)mixer) == 0);
    under_signals(code);

    EXPECT_EQUAL(place(0, caller, caller_end)(0, NULL), constant);
    EXPECT_EQUAL(place(0, system_call, system_call_end)(0, NULL), -EBADF);
    on_signal(SIGSEGV, mend, 0);
    signals_counted = 0;
    EXPECT_EQUAL(place(0, faulter, faulter_end)(0, bad_address), 16);
    EXPECT_EQUAL(signals_counted, 1);

    code = place(64, mixer, mixer_end);
    CHECK(mprotect(pages, 2 * PAGE, PROT_READ | PROT_EXEC) == 0);
    expect_mixed(code, 1000);
    CHECK(munmap(pages, 2 * PAGE) == 0);
}
