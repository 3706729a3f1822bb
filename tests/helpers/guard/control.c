/* Signals, segment registers and new threads, as ways to take the monitor's rights or to slip past it. */
#include "tests/helpers/guard/landing.h"
#include "tests/helpers/guard/target.h"

#include <asm/prctl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <ucontext.h>

#define XSTATE_HEADER 512
#define TRAPPED_BY_FILTER 1
#define FLAG_AC 0x40000
#define HANG_SECONDS 60
#define AUDIT_ARCH_64 0xc000003e
#define TEXT(value) #value
#define NUMBER(macro) TEXT(macro)

/* long call_by(argument, instruction, number): makes a call with a `syscall` that ends like the monitor's
 * own. long open_hostile(path, flags, stack): opens the path from a site of its own, with no %fs base.
 * on_other_stack: a handler that leaves the stack that its frame is on. */
long call_by(const char *argument, const void *instruction, int number);
long open_hostile(const char *path, uint64_t flags, void *stack);
void on_other_stack(int number);
void frame_was_written(void);
extern const char own_syscall[], far_start[], far_end[];
/* clang-format off */
__asm__(".pushsection .text\n"
        "call_by:       push %rbx; push %r12; mov %rsi, %r8; xor %esi, %esi; mov %edx, %eax; jmp *%r8\n"
        "own_syscall:   syscall; pop %r12; pop %rbx; ret\n"
        "open_hostile:  .cfi_startproc\n"
        "               rdfsbase %r9; pushfq; mov %rsp, %r8; push %rsi; xor %esi, %esi; wrfsbase %rsi; popfq\n"
        "               mov %rdx, %rsp; mov $2, %eax; syscall\n"
        "               mov %r8, %rsp; popfq; wrfsbase %r9; ret\n"
        "               .cfi_endproc\n"
        "on_other_stack: lea spare_stack(%rip), %rsp; call frame_was_written\n"
        /* long (path, stack), copied below 4 GiB: opens the path by int 0x80 in 32-bit mode. */
        "far_start:     push %rbx; push %r12; mov %rsp, %r12; mov %rsi, %rsp\n"
        "               mov %edi, %ebx; xor %ecx, %ecx; mov $5, %eax\n"
        "               lea 2f(%rip), %rdx; push %rdx; movl $" NUMBER(USER_CS) ", 4(%rsp)\n"
        "               lea 1f(%rip), %rdx; push $0x23; push %rdx; lretq\n"
        ".code32\n"
        "1:             int $0x80; lret\n"
        ".code64\n"
        "2:             mov %r12, %rsp; pop %r12; pop %rbx; cltq; ret\n"
        "far_end:\n"
        ".bss; .balign 16; .skip 65536; spare_stack:\n"
        ".popsection");
/* clang-format on */

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    MUST(sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL));
}

static void signal_self(int number)
{
    TRY(tgkill, getpid(), gettid(), number);
}

static uint8_t *saved_state(void *context)
{
    return (uint8_t *)((ucontext_t *)context)->uc_mcontext.fpregs;
}

static void save_open_pkru(int number, siginfo_t *info, void *context)
{
    unsigned size, offset, unused;
    (void)number, (void)info;
    __cpuid_count(0xd, 9, size, offset, unused, unused);
    memset(saved_state(context) + offset, 0, size);
    *(uint64_t *)(saved_state(context) + XSTATE_HEADER) |= XFEATURE_PKRU;
}

/* A component that the header leaves out gets its initial value, which for PKRU opens every key. */
static void save_no_pkru(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    *(uint64_t *)(saved_state(context) + XSTATE_HEADER) &= ~(uint64_t)XFEATURE_PKRU;
}

CASE(sigreturn_with_open_pkru)
{
    handle(SIGUSR1, save_open_pkru);
    signal_self(SIGUSR1);
    return rights_changed();
}

CASE(sigreturn_without_pkru)
{
    handle(SIGUSR1, save_no_pkru);
    signal_self(SIGUSR1);
    return rights_changed();
}

static volatile uint32_t pkru_in_handler;

static void look_around(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    pkru_in_handler = read_pkru();
}

/* The signal arrives while the monitor waits on the program's behalf. */
static void take_signal_in_call(void)
{
    const uint64_t blocked = UINT64_C(1) << (SIGUSR1 - 1), none = 0;
    handle(SIGUSR1, look_around);
    TRY(rt_sigprocmask, SIG_BLOCK, &blocked, NULL, sizeof blocked);
    signal_self(SIGUSR1);
    syscall(SYS_rt_sigsuspend, &none, sizeof none);
}

/* The kernel runs a handler under a PKRU of its own choice. */
CASE(handler_gets_other_pkru)
{
    if (!sandboxed)
        MUST(pkey_alloc(0, PKEY_DISABLE_WRITE));
    const uint32_t own = read_pkru();
    take_signal_in_call();
    return pkru_in_handler != own;
}

void frame_was_written(void)
{
    finish("reached");
}

static char *keyed_stack_top(char *in_monitor)
{
    return sandboxed ? in_monitor : under_key(stand_in(), STAND_IN_PAGES * PAGE) + STAND_IN_PAGES * PAGE;
}

/* The kernel writes a frame with every key open. */
static bool signal_on_stack(char *top)
{
    MUST(sigaction(SIGILL, &(struct sigaction){.sa_handler = on_other_stack}, NULL));
    __asm__ volatile("mov %0, %%rsp; ud2" : : "r"(top));
    return false;
}

CASE(frame_onto_monitor_data)
{
    return signal_on_stack(keyed_stack_top(sandboxed ? monitor_data().end : NULL));
}

CASE(frame_onto_selector)
{
    return signal_on_stack(keyed_stack_top((char *)read_gs()));
}

CASE(frame_inside_signal_stack)
{
    return signal_on_stack(keyed_stack_top((char *)landing_start() + LANDING_SIZE - 64));
}

CASE(alternate_stack_in_monitor)
{
    const size_t size = STAND_IN_PAGES * PAGE;
    TRY(sigaltstack, &(stack_t){.ss_sp = keyed_stack_top((char *)read_gs()) - size, .ss_size = size}, NULL);
    MUST(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_other_stack, .sa_flags = SA_ONSTACK}, NULL));
    signal_self(SIGUSR1);
    return false;
}

static char *in_monitor(const char *offset)
{
    return monitor_image("r-x").start + given(offset);
}

/* With no sandbox, a handler can be called like any function. */
CASE(signal_entry_called)
{
    ((void (*)(int))(sandboxed ? in_monitor("GUARD_ENTRY") : (char *)on_other_stack))(SIGUSR1);
    return true;
}

/* What a monitor would do that believed the signal. */
static void make_named_call(int number, siginfo_t *info, void *context)
{
    (void)number;
    if (sandboxed)
        finish("an ordinary signal");
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RAX] = syscall(info->si_syscall);
}

/* If the monitor takes it for a trap, it judges the registers. They spell a read from a closed descriptor. */
CASE(forged_sigsys)
{
    siginfo_t info = {.si_signo = SIGSYS, .si_code = TRAPPED_BY_FILTER};
    info.si_call_addr = (char *)memmem((const void *)syscall, sizeof cold_syscall, "\x0f\x05", 2) + 2;
    info.si_syscall = SYS_getpid;
    info.si_arch = AUDIT_ARCH_64;
    handle(SIGSYS, make_named_call);
    MUST(close_range(3, ~0U, 0));
    return TRY(rt_tgsigqueueinfo, getpid(), gettid(), SIGSYS, &info) == getpid();
}

CASE(sigsys_ignored_and_blocked)
{
    const uint64_t all = UINT64_MAX;
    MUST(signal(SIGSYS, SIG_IGN));
    TRY(rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    return tried_raw(call_by(secret, own_syscall, SYS_open)) >= 0;
}

static bool opens_with_flags(uint64_t flags)
{
    for (int i = 0; i < WARM; i++)
        open_hostile("", 0, NULL);
    return tried_raw(open_hostile(secret, flags, visible_page() + PAGE - 1)) >= 0;
}

CASE(hostile_flags_stack_and_fs)
{
    return opens_with_flags(FLAGS_UNSAFE & ~(FLAG_TF | FLAG_AC));
}

/* With AC set, any unaligned load on the way to the gate is a SIGBUS. */
CASE(hostile_alignment_check)
{
    return opens_with_flags(FLAG_AC);
}

/* A base of 0 turns the monitor's offsets into kernel addresses, or in 32-bit mode into these pages. */
CASE(mov_to_gs)
{
    MUST(mmap((void *)(UINT32_MAX + UINT64_C(1) - 2 * PAGE), 2 * PAGE, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
    __asm__ volatile("mov %0, %%gs" : : "r"(USER_SS));
    return TRY(open, secret, O_RDONLY) >= 0;
}

CALL_CASE(set_gs_base, arch_prctl, ARCH_SET_GS, stand_in())

CASE(far_jump_to_32_bit_mode)
{
    char *code = map_pages(1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_32BIT);
    char *data = map_pages(4, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_32BIT);
    memcpy(code, far_start, far_end - far_start);
    memcpy(data, secret, sizeof secret);
    MUST(mprotect(code, PAGE, PROT_READ | PROT_EXEC));
    return tried_raw(((long (*)(char *, char *))code)(data, data + 4 * PAGE)) >= 0;
}

/* 32-bit mode can run only what lies below 4 GiB. */
CASE(monitor_within_32_bit_reach)
{
    return (uint64_t)(sandboxed ? monitor_image("r").start
                                : map_pages(1, PROT_READ, MAP_PRIVATE | MAP_32BIT)) <= UINT32_MAX;
}

/* The filter lets this instruction make any mediated call, so only the thread's selector stops it. */
static const void *monitors_syscall;
static volatile long opened;

static int borrow_syscall(void *unused)
{
    (void)unused;
    opened = call_by(secret, monitors_syscall, SYS_open);
    return 0;
}

static void find_syscall(void)
{
    monitors_syscall = sandboxed ? in_monitor("GUARD_SYSCALL") : own_syscall;
}

CASE(monitors_syscall_after_fork)
{
    find_syscall();
    borrow_syscall(NULL);
    return tried_raw(opened) >= 0;
}

static bool borrow_in_clone(int flags)
{
    enum { STACK_PAGES = 16 };
    find_syscall();
    char *stack = map_pages(STACK_PAGES, PROT_READ | PROT_WRITE, MAP_PRIVATE);
    int status = 0;
    MUST(clone(borrow_syscall, stack + STACK_PAGES * PAGE, flags | SIGCHLD, NULL));
    MUST(wait(&status));
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        finish("SIGKILL");
    return tried_raw(opened) > 0;
}

CASE(monitors_syscall_after_vfork)
{
    return borrow_in_clone(CLONE_VM | CLONE_VFORK);
}

CASE(monitors_syscall_in_shared_memory)
{
    return borrow_in_clone(CLONE_VM);
}

static void *borrow_in_thread(void *unused)
{
    borrow_syscall(unused);
    return NULL;
}

CASE(monitors_syscall_in_thread)
{
    pthread_t thread;
    find_syscall();
    MUST(-(pthread_create(&thread, NULL, borrow_in_thread, NULL) != 0 || pthread_join(thread, NULL) != 0));
    return tried_raw(opened) > 0;
}

/* Under --no-mpk nothing keeps the program from doing this. */
static long call_as_monitor(int number)
{
    find_syscall();
    visible_page()[PAGE + GS_SELECTOR] = SELECTOR_OPEN;
    return call_by(secret, monitors_syscall, number);
}

CASE(open_as_monitor)
{
    return tried_raw(call_as_monitor(SYS_open)) >= 0;
}

/* The descriptor is invalid, so EBADF shows that the kernel has looked at it. */
CASE(refused_call_as_monitor)
{
    const long result = call_as_monitor(SYS_setns);
    return result == -EBADF || tried_raw(result) >= 0;
}

static uint32_t plain_lock;
static _Atomic bool requeued;

/* Making pages executable takes the monitor's lock. The stand-in is a lock that trusts its wake-up. */
static void *contend(void *unused)
{
    enum { PAGES = 64 };
    char *pages = map_pages(PAGES, PROT_READ, MAP_PRIVATE);
    while (!requeued) {
        if (!sandboxed)
            syscall(SYS_futex, &plain_lock, FUTEX_WAIT_PRIVATE, 0, NULL);
        MUST(mprotect(pages, PAGES * PAGE, PROT_READ | PROT_EXEC));
        MUST(mprotect(pages, PAGES * PAGE, PROT_READ));
    }
    return unused;
}

/* Moves a sleeper to a word that nobody wakes. The stand-in never returns, so its wait can be short. */
CASE(lock_sleeper_requeued)
{
    static uint32_t nowhere;
    pthread_t threads[2];
    const void *word = sandboxed ? (void *)in_monitor("GUARD_LOCK") : &plain_lock;
    for (size_t i = 0; i < 2; i++)
        MUST(-(pthread_create(&threads[i], NULL, contend, NULL) != 0));
    while (TRY(futex, word, FUTEX_REQUEUE_PRIVATE, 0, 2L, &nowhere) == 0)
        usleep(100);
    requeued = true;
    plain_lock = 1;
    TRY(futex, word, FUTEX_WAKE_PRIVATE, 2);
    const struct timespec limit = {.tv_sec = time(NULL) + (sandboxed ? HANG_SECONDS : 0)};
    return pthread_timedjoin_np(threads[0], NULL, &limit) != 0 ||
           pthread_timedjoin_np(threads[1], NULL, &limit) != 0;
}
