/* A file's code gives the right results when its bytes happen to spell WRPKRU or XRSTOR, also under signals.
 */
#include "tests/behaviour/support/behaviour.h"

#include <ucontext.h>

/* Each near_NAME ends an instruction with the displacement 0F 01 EF FF, which reaches far_NAME. */
/* clang-format off */
__asm__(
    ".text\n"
    ".set GAP, 0x10fef1\n"
    ".macro function name\n .globl \\name\n \\name: .cfi_startproc\n .endm\n"
    ".macro reach name, length\n .org far_\\name + GAP - \\length, 0x90\n .endm\n"
    ".balign 4096\n"
    "far_load:    .quad 41\n .balign 64\n"
    "far_call:    mov (%rsp), %rax\n ret\n .balign 64\n"
    "far_branch:  mov $43, %eax\n ret\n .balign 64\n"
    "far_pointer: .quad far_call\n .balign 64\n"
    "far_jump:    .quad far_branch\n"

    "reach load, 7\n function near_load\n"
    "mov far_load(%rip), %rax\n ret\n .cfi_endproc\n"
    "reach call, 5\n function near_call\n"
    "call far_call\n ret\n .cfi_endproc\n"
    "reach branch, 8\n function near_branch\n"
    "test %edi, %edi\n {disp32} jnz far_branch\n mov $44, %eax\n ret\n .cfi_endproc\n"
    "reach pointer, 6\n function near_pointer\n"
    "call *far_pointer(%rip)\n ret\n .cfi_endproc\n"
    "reach jump, 6\n function near_jump\n"
    "jmp *far_jump(%rip)\n .cfi_endproc\n"

    /* C1 C7 0F, 01 EF, as in libnettle's SM3. */
    "function across\n"
    "push %rbp\n mov %esi, %ebp\n rol $15, %edi\n add %ebp, %edi\n mov %edi, %eax\n pop %rbp\n ret\n"
    ".cfi_endproc\n"

    /* An immediate has no remedy but to run its page out of line. */
    ".balign 4096\n function immediate\n"
    "mov %edi, %eax\n xor $0x1228ae0f, %eax\n ret\n .cfi_endproc\n"
    ".globl table\n table: .byte 0x0f, 0x01, 0xef\n"
    ".balign 4096\n");
/* clang-format on */

long near_load(void);
uintptr_t near_call(void);
int near_branch(int taken);
uintptr_t near_pointer(void);
int near_jump(void);
uint32_t across(uint32_t rotated, uint32_t added);
uint32_t immediate(uint32_t value);
extern const volatile uint8_t table[3], __executable_start[], __etext[];

static volatile bool calling, stopped_elsewhere;

static void look(int number, siginfo_t *info, void *context)
{
    const uintptr_t at = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    stopped_elsewhere |= calling && (at < (uintptr_t)__executable_start || at >= (uintptr_t)__etext);
    count_signal(number, info, context);
}

static bool all_right(void)
{
    return near_load() == 41 && near_call() == (uintptr_t)near_call + 5 && near_branch(1) == 43 &&
           near_branch(0) == 44 && near_pointer() == (uintptr_t)near_pointer + 6 && near_jump() == 43 &&
           across(0x80001, 7) == 0x8004 + 7;
}

void behaviour(void)
{
    static const volatile uint32_t constant = 0x1228ae0f;
    EXPECT_EQUAL(immediate(5), constant ^ 5);
    EXPECT(table[0] == 0x0f && table[1] == 0x01 && table[2] == 0xef);

    on_signal(SIGALRM, look, 0);
    signals_counted = 0;
    bool right = true;
    while (signals_counted < 20) {
        const int before = signals_counted;
        alarm_in(100);
        calling = true;
        while (signals_counted == before)
            right &= all_right();
        calling = false;
    }
    EXPECT(right);
    EXPECT(!stopped_elsewhere);
}
