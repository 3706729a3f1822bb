/* A call's result arrives whole in writable code, also on a page from which a fixup must first be taken out.
 */
#include "tests/behaviour/support/behaviour.h"

#include <sys/mman.h>

/* The add is 01 EF, after an 0F. */
__asm__(".text\n.balign 4096\n"
        ".globl page\n"
        "page: .cfi_startproc\n"
        "push %rbp\n mov %esi, %ebp\n rol $15, %edi\n add %ebp, %edi\n mov %edi, %eax\n pop %rbp\n ret\n"
        ".cfi_endproc\n.balign 4096\n");

extern sigset_t page[4096 / sizeof(sigset_t)];

void behaviour(void)
{
    sigset_t expected = {0};
    block(SIGUSR1);
    EXPECT_OK(sigprocmask(SIG_BLOCK, NULL, &expected));
    EXPECT_OK(mprotect(page, sizeof page, PROT_READ | PROT_WRITE | PROT_EXEC));
    EXPECT_OK(sigprocmask(SIG_BLOCK, NULL, &page[1]));
    EXPECT(memcmp(&page[1], &expected, sizeof(uint64_t)) == 0);
    unblock(SIGUSR1);
}
