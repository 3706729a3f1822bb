/* Usage: domain_walls CASE [PLACE]. What neither the program nor another domain can do to a domain. */
#include "tests/helpers/guard/domain/caller.h"

#include <linux/futex.h>
#include <setjmp.h>
#include <sys/uio.h>

static sigjmp_buf back;
static long place;

static void jump_back(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    siglongjmp(back, info->si_code);
}

static bool faults(volatile uint8_t *address, bool store)
{
    switch (sigsetjmp(back, 1)) {
    case 0:
        store ? (void)(*address = 0) : (void)*address;
        return false;
    case SEGV_PKUERR:
        return true;
    default:
        return false;
    }
}

static uint8_t *target(void)
{
    return (uint8_t *)VAULT("address_of", place);
}

static void loads_and_stores(void)
{
    uint8_t *address = target();
    handle(SIGSEGV, jump_back, 0);
    REQUIRE(VAULT("peek", address) >= 0 && faults(address, false) && faults(address, true));
}

static void memory_calls(void)
{
    void *page = (void *)page_down((uintptr_t)target());
    void *spare = map_memory(PAGE, MAP_PRIVATE);
    REQUIRE(mprotect(page, PAGE, PROT_READ) < 0 && pkey_mprotect(page, PAGE, PROT_READ, 0) < 0);
    REQUIRE(munmap(page, PAGE) < 0 && madvise(page, PAGE, MADV_DONTNEED) < 0);
    REQUIRE(madvise(page, PAGE, MADV_DODUMP) < 0 && madvise(page, PAGE, MADV_WIPEONFORK) < 0);
    REQUIRE(mmap(page, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED);
    REQUIRE(mremap(page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, spare) == MAP_FAILED);
    REQUIRE(mremap(spare, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page) == MAP_FAILED);
    REQUIRE(pkey_free(KEY_VISIBLE + 1) < 0);
    REQUIRE(OTHER("call", SYS_munmap, page, PAGE) < 0 && OTHER("call", SYS_mprotect, page, PAGE, 0) < 0);
    loads_and_stores();
}

static void pointers_in_calls(void)
{
    uint8_t *address = target();
    uint8_t byte = 0;
    int ends[2];
    REQUIRE(pipe(ends) == 0 && write(ends[1], "ab", 2) == 2);
    REQUIRE(write(ends[1], address, 1) < 0 && errno == EFAULT);
    REQUIRE(read(ends[0], address, 1) < 0 && errno == EFAULT);
    REQUIRE(open((const char *)address, O_RDONLY) < 0 && errno == EFAULT);
    REQUIRE(syscall(SYS_rt_sigaction, SIGUSR1, NULL, address, 8) < 0 && errno == EFAULT);
    REQUIRE(process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1, &(struct iovec){address, 1}, 1, 0) < 0);
    REQUIRE(is_denied("/proc/self/mem"));
    REQUIRE(OTHER("call", SYS_write, ends[1], address, 1) == -EFAULT);
    REQUIRE(OTHER("call", SYS_open, address, O_RDONLY) == -EFAULT);
    REQUIRE(VAULT("call", SYS_write, ends[1], address, 1) == 1);
}

static void other_loads(void)
{
    OTHER("peek", target());
}

static void other_stores(void)
{
    OTHER("poke", target());
}

static void loads_monitor(void)
{
    VAULT("peek", (const char *)visible_page() - 1);
}

static void stores_selector(void)
{
    VAULT("poke", (const char *)visible_page() + PAGE + GS_SELECTOR);
}

static void fault_with_handler(void)
{
    handle(SIGSEGV, jump_back, 0);
    if (sigsetjmp(back, 1) == 0)
        VAULT("peek", NULL);
}

static void stack_overflow(void)
{
    VAULT("overflow", 0);
}

static void mediated_instruction(void)
{
    VAULT("raw_call", SYS_open, "/dev/null");
}

static long open_nothing(void)
{
    return syscall(SYS_open, "", 0);
}

static void rewritten_site(void)
{
    for (int i = 0; i < HOT; i++)
        open_nothing();
    VAULT("call_back", open_nothing);
}

static void jump_into_code(void)
{
    ((void (*)(long))VAULT("code_of_stain", 0))(0);
}

static void forged_handles(void)
{
    const long add = entry_of("vault", "add");
    for (int bit = 0; bit < 63; bit++)
        REQUIRE(lz_domain_call(add ^ 1L << bit, 1, 0, 0, 0) == -EINVAL);
    for (long small = 0; small < 64; small++)
        REQUIRE(lz_domain_call(small, 1, 0, 0, 0) == -EINVAL);
    REQUIRE(VAULT("add", 0) == 0 && OTHER("add", 0) == 0);
}

/* Calls `entry` with `argument`, and stores the general registers and then an XSAVE area. */
FUNCTION(snapshot,
         ".irp name, rbx, rbp, r12, r13, r14, r15, rdx\npush %\\name\n.endr\n"
         "mov %rdi, %r10\nmov %rsi, %rdi\nlea 1f(%rip), %r11\njmp *%gs:-8\n"
         "1: xchg %rax, (%rsp)\n"
         ".set at, 0\n.irp name, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
         "mov %\\name, at(%rax)\n.set at, at + 8\n.endr\n"
         "mov %rax, %rdi\nmov $0xff, %eax\nxor %edx, %edx\nxsave64 128(%rdi)\n"
         ".irp name, rax, r15, r14, r13, r12, rbp, rbx\npop %\\name\n.endr\nret");
long snapshot(long entry, long argument, void *to);

static void registers(void)
{
    enum { X87_EXCEPTIONS = 128 + 2 };
    static _Alignas(64) uint8_t saved[PAGE];
    for (long with_call = 0; with_call < 2; with_call++) {
        REQUIRE(snapshot(entry_of("vault", "stain"), with_call, saved) == STAINED);
        REQUIRE(saved[X87_EXCEPTIONS] == 0);
        REQUIRE(!holds_stain(saved, sizeof saved) && !holds_stain(visible_page(), PAGE));
    }
}

static void secret_file(void)
{
    REQUIRE(is_denied("secret") && is_denied("link"));
    REQUIRE(rename("secret", "moved") < 0 && link("secret", "moved") < 0 && unlink("secret") < 0);
    REQUIRE(open("vault.so", O_WRONLY) < 0 && unlink("vault.so") < 0);
    REQUIRE(creat("new", 0600) >= 0 && unlink("new") == 0);
}

/* If the kernel walked the list of a thread that dies in a domain, it would mark this word. */
static void robust_list(void)
{
    struct held {
        struct robust_list link;
        uint32_t word;
    } *held = map_memory(PAGE, MAP_SHARED);
    const pid_t child = fork_child();
    if (child == 0) {
        struct robust_list_head head = {{&held->link}, offsetof(struct held, word), NULL};
        *held = (struct held){{&head.list}, gettid()};
        REQUIRE(syscall(SYS_set_robust_list, &head, sizeof head) == 0);
        /* The monitor shows the list to the kernel for an execve, which can fail. */
        static char too_long[200000];
        memset(too_long, 'x', sizeof too_long - 1);
        REQUIRE(execl("/proc/self/exe", too_long, NULL) == -1 && errno == E2BIG);
        VAULT("call", SYS_kill, getpid(), SIGKILL);
    }
    REQUIRE(wait_for(child) == SIGKILL && held->word == (uint32_t)child);
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {
        NAMED(loads_and_stores),   NAMED(memory_calls),   NAMED(pointers_in_calls),
        NAMED(other_loads),        NAMED(other_stores),   NAMED(loads_monitor),
        NAMED(stores_selector),    NAMED(stack_overflow), NAMED(mediated_instruction),
        NAMED(fault_with_handler), NAMED(rewritten_site), NAMED(jump_into_code),
        NAMED(forged_handles),     NAMED(registers),      NAMED(secret_file),
        NAMED(robust_list),
    };
    REQUIRE(argc >= 2);
    place = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    return run_case(cases, COUNT_OF(cases), argv[1]);
}
