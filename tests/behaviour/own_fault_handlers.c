/* The program's handlers get its faults with the kernel's details; a fault that it blocks or ignores kills.
 */
#include "tests/behaviour/support/behaviour.h"

#include <setjmp.h>

static sigjmp_buf landing;
static siginfo_t seen;
static char *read_only, *past_end;

static void caught(int number, siginfo_t *info, void *context)
{
    count_signal(number, info, context);
    seen = *info;
    siglongjmp(landing, 1);
}

static void read_unmapped(void)
{
    (void)*(volatile char *)bad_address;
}

static void write_read_only(void)
{
    *(volatile char *)read_only = 1;
}

static void run_data(void)
{
    ((void (*)(void))(uintptr_t)read_only)();
}

static void read_past_end(void)
{
    (void)*(volatile char *)past_end;
}

static void breakpoint(void)
{
    __asm__ volatile("int3");
}

static void illegal(void)
{
    __asm__ volatile("ud2");
}

static void divide_by_zero(void)
{
    __asm__ volatile("xor %%ecx, %%ecx; div %%ecx" ::: "rax", "rcx", "rdx", "cc");
}

static const struct fault {
    const char *name;
    void (*cause)(void);
    int number, code;
    char *const *address;
} faults[] = {
    {"unmapped", read_unmapped, SIGSEGV, SEGV_MAPERR, NULL},
    {"read-only", write_read_only, SIGSEGV, SEGV_ACCERR, &read_only},
    {"not executable", run_data, SIGSEGV, SEGV_ACCERR, &read_only},
    {"past the end", read_past_end, SIGBUS, BUS_ADRERR, &past_end},
    {"int3", breakpoint, SIGTRAP, SI_KERNEL, NULL},
    {"ud2", illegal, SIGILL, ILL_ILLOPN, NULL},
    {"division", divide_by_zero, SIGFPE, FPE_INTDIV, NULL},
};
static const struct fault *fault;

static void expect_caught(void)
{
    this_case = fault->name;
    on_signal(fault->number, caught, 0);
    seen = (siginfo_t){0};
    if (sigsetjmp(landing, true) == 0)
        fault->cause();
    EXPECT_EQUAL(seen.si_signo, fault->number);
    EXPECT_EQUAL(seen.si_code, fault->code);
    if (fault->address)
        EXPECT_EQUAL(seen.si_addr, *fault->address);
}

static void while_blocked(void)
{
    block(fault->number);
    fault->cause();
}

static void while_ignored(void)
{
    signal(fault->number, SIG_IGN);
    fault->cause();
}

void behaviour(void)
{
    if (this_round == 0) {
        read_only = map_pages(1, PROT_READ);
        past_end = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open("empty", O_RDWR | O_CREAT, 0600), 0);
        CHECK(past_end != MAP_FAILED);
    }
    for (fault = faults; fault < faults + COUNT(faults); fault++)
        expect_caught();

    fault = &faults[this_round % COUNT(faults)];
    this_case = fault->name;
    EXPECT_EQUAL(WTERMSIG(in_child(while_blocked)), fault->number);
    EXPECT_EQUAL(WTERMSIG(in_child(while_ignored)), fault->number);
}
