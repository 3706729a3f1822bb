/* A fault in the instruction before `syscall` is reported at that instruction, even once it has been moved.
 */
#include "tests/behaviour/support/machine.h"

SITE(loading, "", "mov 0x100(%rbx), %esi");

static char *page;
static atomic_int faults;

static void repair(int number, siginfo_t *info, void *context)
{
    const ucontext_t *interrupted = context;
    CHECK(number == SIGSEGV && info->si_addr == page + 0x100);
    EXPECT_EQUAL(interrupted->uc_mcontext.gregs[REG_RIP], loading.code);
    CHECK(mprotect(page, PAGE, PROT_READ) == 0);
    faults++;
}

void behaviour(void)
{
    on_signal(SIGSEGV, repair, 0);
    page = map_pages(1, PROT_NONE);
    struct machine start = machine_for_close();
    start.registers[RBX] = (uintptr_t)page;

    struct machine found = machine_run(&start, loading.code);
    EXPECT_EQUAL(faults, this_round + 1);
    struct machine wanted = machine_run(&start, loading.code);
    expect_same_machine(&found, &wanted);
    CHECK(munmap(page, PAGE) == 0);
}
