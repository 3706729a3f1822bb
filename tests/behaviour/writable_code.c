/* Memory that is writable and executable at once: changed between calls, by itself, and by another thread. */
#include "tests/behaviour/support/behaviour.h"

/* clang-format off */
__asm__(
    ".section .rodata\n"
    ".globl counter, counter_end, changer, changer_end\n"
    /* Counts in a variable on its own page, as tcc's programs do. */
    "counter: incq 1f(%rip)\n dec %rdi\n jnz counter\n mov 1f(%rip), %rax\n ret\n 1: .quad 0\n counter_end:\n"
    /* Changes the instruction that follows. */
    "changer: lea 1f(%rip), %rax\n mov %edi, 1(%rax)\n 1: mov $0, %eax\n ret\n changer_end:\n"
    ".text\n");
/* clang-format on */
extern const uint8_t counter[], counter_end[], changer[], changer_end[];

typedef long function(long argument);

static uint8_t *page;
static atomic_bool done;

static function *place(uint8_t *at, const uint8_t *start, const uint8_t *end)
{
    memcpy(at, start, (uintptr_t)end - (uintptr_t)start);
    return (function *)(uintptr_t)at;
}

static function *returning(uint8_t *at, uint8_t value)
{
    const uint8_t code[] = {0xb8, value, 0, 0, 0, 0xc3};
    return place(at, code, code + sizeof code);
}

static void *keep_calling(void *code)
{
    while (!done)
        EXPECT_EQUAL(((function *)(uintptr_t)code)(0), 1);
    return NULL;
}

static void while_another_thread_runs_it(void)
{
    done = false;
    returning(page, 1);
    pthread_t thread = start_thread(keep_calling, page);
    for (uint8_t i = 0; i < 20; i++)
        EXPECT_EQUAL(returning(page + 64, i)(0), i);
    done = true;
    join_thread(thread);
}

/* What ld.so does for a library that needs an executable stack. */
static void on_the_stack(void)
{
    uint8_t code[16];
    void *top = (void *)((uintptr_t)code & -(uintptr_t)PAGE);
    const size_t size = (uintptr_t)code + sizeof code - (uintptr_t)top; /* the stack may end with this page */
    CHECK(mprotect(top, size, PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN) == 0);
    function *volatile trampoline = returning(code, 42);
    __asm__ volatile("" : : "r"(code) : "memory");
    EXPECT_EQUAL(trampoline(0), 42);
}

static void signal_frame_on_it(void)
{
    uint8_t *stack = map_pages(8, PROT_READ | PROT_WRITE | PROT_EXEC);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = 8 * PAGE}, NULL) == 0);
    on_signal(SIGUSR1, count_signal, SA_ONSTACK);
    EXPECT_EQUAL(returning(stack + 7 * PAGE, 1)(0), 1);
    CHECK(raise(SIGUSR1) == 0 && signals_counted == 1);
}

static void read_only_again(void)
{
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    *(volatile uint8_t *)page = 0;
}

static void not_executable_again(void)
{
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
    returning(page, 1)(0);
}

void behaviour(void)
{
    page = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
    for (uint8_t i = 0; i < 3; i++)
        EXPECT_EQUAL(returning(page, i)(0), i);
    while_another_thread_runs_it();
    EXPECT_EQUAL(in_child(signal_frame_on_it), 0);
    EXPECT_EQUAL(WTERMSIG(in_child(read_only_again)), SIGSEGV);
    EXPECT_EQUAL(place(page, counter, counter_end)(2000), 2000);
    function *code = place(page, changer, changer_end);
    for (long i = 1; i < 40; i++)
        EXPECT_EQUAL(code(i), i);
    EXPECT_EQUAL(WTERMSIG(in_child(not_executable_again)), SIGSEGV);
    CHECK(munmap(page, PAGE) == 0);
    on_the_stack();
}
