/* The site of rt_sigreturn is rewritten only where unwinders do not need its bytes. */
#include "tests/behaviour/support/behaviour.h"

#define RESTORER 0x04000000
#define BODY "mov $15, %rax\nsyscall\n"

__asm__(".pushsection .text\n"
        ".cfi_startproc\n.cfi_signal_frame\nnop\nmarked: " BODY ".cfi_endproc\n"
        ".cfi_startproc\nnop\nunmarked: " BODY ".cfi_endproc\n"
        "bare: " BODY ".popsection");
extern const uint8_t marked[], unmarked[], bare[];

static bool returns_and_is_patched(const uint8_t *restorer)
{
    const uint64_t action[] = {(uintptr_t)count_signal, SA_SIGINFO | RESTORER, (uintptr_t)restorer, 0};
    signals_counted = 0;
    CHECK(syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, sizeof(uint64_t)) == 0);
    CHECK(kill(getpid(), SIGUSR1) == 0);
    EXPECT(signals_counted == 1 && !is_blocked(SIGUSR1));
    return memcmp(restorer, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9) != 0;
}

void behaviour(void)
{
    const bool patched = returns_and_is_patched(marked);
    if (this_round >= ROUNDS / 2)
        EXPECT_EQUAL(patched, strcmp(this_mode, "native") != 0 && strcmp(this_mode, "trapped") != 0);
    EXPECT(!returns_and_is_patched(unmarked) && !returns_and_is_patched(bare));
}
