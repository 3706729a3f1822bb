/* An instruction that spells WRPKRU, and lies on two pages, still works after one of them has been writable.
 */
#include "tests/behaviour/support/behaviour.h"

#include <sys/mman.h>

/* The add is 01 EF, after an 0F, and has one byte on each page. */
__asm__(".text\n.balign 4096\n"
        ".globl pages, across\n"
        "pages: .fill 4096 - 7, 1, 0xcc\n"
        "across: .cfi_startproc\n"
        "push %rbp\n mov %esi, %ebp\n rol $15, %edi\n add %ebp, %edi\n mov %edi, %eax\n pop %rbp\n ret\n"
        ".cfi_endproc\n.balign 4096\n");

extern uint8_t pages[2][4096];
uint32_t across(uint32_t rotated, uint32_t added);

void behaviour(void)
{
    for (size_t i = 0; i < 2; i++) {
        EXPECT_EQUAL(mprotect(pages[i], sizeof pages[i], PROT_READ | PROT_WRITE), 0);
        EXPECT_EQUAL(mprotect(pages[i], sizeof pages[i], PROT_READ | PROT_EXEC), 0);
        EXPECT_EQUAL(across(0x80001, 7), 0x8004 + 7);
    }
}
