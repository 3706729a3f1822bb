/* The way into a domain that has a libc, and the system calls of that libc. Mappings come from the domain's
 * own heap. All else is the domain's own call, under its rules. */
#define LZ_HAS_LIBC
#include "include/lzbox/domain_library.h"
#include "libc/runtime.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

bool runtime_is_domain;

/* lz_domain_alloc takes from the heap's start, and mappings from its end. The heap's lock guards both of
 * these. */
static struct run {
    uint64_t size;
    struct run *next;
} * free_runs; /* pages that were unmapped, in ascending order; each starts with its record */
static uint64_t lowest =
    UINT64_MAX; /* below this address no page has ever been mapped, so none needs clearing */

static uint64_t whole_pages(uint64_t size)
{
    return (size + PAGESIZE - 1) / PAGESIZE * PAGESIZE;
}

static uint64_t take_pages(uint64_t size)
{
    uint64_t address = 0;
    lz_domain_lock_heap();
    struct run **link = &free_runs;
    while (*link != NULL && (*link)->size < size)
        link = &(*link)->next;
    if (*link != NULL) {
        address = (uint64_t)*link + ((*link)->size -= size);
        *link = (*link)->size != 0 ? *link : (*link)->next;
    } else if (lz_domain_self.heap_end - lz_domain_self.heap_next >= size) {
        address = lz_domain_self.heap_end -= size;
    }
    const uint64_t used = address == 0 || address + size <= lowest ? address + size
                          : address > lowest                       ? address
                                                                   : lowest;
    lowest = address != 0 && address < lowest ? address : lowest;
    __atomic_clear(&lz_domain_heap.locked, __ATOMIC_RELEASE);
    memset((void *)used, 0, address + size - used);
    return address;
}

static void join_next(struct run *run)
{
    if ((uint64_t)run + run->size == (uint64_t)run->next)
        *run = (struct run){run->size + run->next->size, run->next->next};
}

static void give_pages(uint64_t address, uint64_t size)
{
    struct run *run = (struct run *)address;
    struct run *before = NULL;
    lz_domain_lock_heap();
    struct run **link = &free_runs;
    for (; *link != NULL && *link < run; link = &before->next)
        before = *link;
    *run = (struct run){size, *link};
    *link = run;
    join_next(run);
    if (before != NULL)
        join_next(before);
    if ((uint64_t)free_runs == lz_domain_self.heap_end) {
        lz_domain_self.heap_end += free_runs->size;
        free_runs = free_runs->next;
    }
    __atomic_clear(&lz_domain_heap.locked, __ATOMIC_RELEASE);
}

static int64_t call(uint32_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    return lz_domain_syscall(number, (long)a, (long)b, (long)c, (long)d, 0, 0);
}

/* A private mapping of a file is a copy. */
static int64_t map(const uint64_t arg[6])
{
    const uint64_t size = whole_pages(arg[1]);
    if ((arg[3] & (MAP_TYPE | MAP_FIXED)) != MAP_PRIVATE || (arg[2] & PROT_EXEC) != 0 || arg[1] == 0)
        return arg[1] == 0 ? -EINVAL : -ENODEV;
    const uint64_t address = size != 0 ? take_pages(size) : 0;
    if (address == 0)
        return -ENOMEM;
    const int64_t result =
        (arg[3] & MAP_ANONYMOUS) != 0 ? 0 : call(SYS_pread64, arg[4], address, size, arg[5]);
    if (result < 0)
        give_pages(address, size);
    return result < 0 ? result : (int64_t)address;
}

int64_t runtime_domain_syscall(uint32_t number, const uint64_t arg[6])
{
    if (number == SYS_exit || number == SYS_exit_group ||
        (number == SYS_tkill && (int32_t)arg[1] == SIGABRT)) {
        call(SYS_exit_group, 0, 0, 0, 0); /* this ends a confined domain's call */
        __asm__ volatile("hlt");          /* and this, a fault, ends the process */
    }
    if (number == SYS_mmap)
        return map(arg);
    if (number == SYS_munmap) {
        if (arg[0] % PAGESIZE != 0 || arg[0] < lowest || arg[1] == 0)
            return -EINVAL;
        give_pages(arg[0], whole_pages(arg[1]));
        return 0;
    }
    if (number == SYS_ioctl && (uint32_t)arg[1] == TIOCGWINSZ) /* stdio asks this of each stream */
        return -ENOTTY;
    return lz_domain_syscall(number, (long)arg[0], (long)arg[1], (long)arg[2], (long)arg[3], (long)arg[4],
                             (long)arg[5]);
}

/* Gives a fresh stack its thread of musl's, in %fs. The first also starts musl and runs the constructors. */
__attribute__((used)) static void begin_thread(void)
{
    static enum { FRESH, STARTING, STARTED } state;
    __typeof__(state) seen = FRESH;
    runtime_is_domain = true;
    set_fs(0);
    if (__atomic_compare_exchange_n(&state, &seen, STARTING, false, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
        lz_libc.step(LIBC_START);
        __atomic_store_n(&state, STARTED, __ATOMIC_RELEASE);
        return;
    }
    while (__atomic_load_n(&state, __ATOMIC_ACQUIRE) != STARTED)
        call(SYS_sched_yield, 0, 0, 0, 0);
    lz_libc.step(LIBC_THREAD_BEGIN);
}

/* See LIBC_DOMAIN_ENTER. The symbol has no type, so it is no entry point itself. */
__asm__(".pushsection .text\n"
        ".globl " LIBC_DOMAIN_ENTER "\n" LIBC_DOMAIN_ENTER ":\n"
        "    rdfsbase %rax; push %rax\n"
        "    mov -8(%r12), %rax; test %rax, %rax; jnz 1f\n"
        "    push %rdi; push %rsi; push %rdx; push %rcx; push %r8; push %r9\n"
        "    call begin_thread\n"
        "    pop %r9; pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi\n"
        "    rdfsbase %rax; mov %rax, -8(%r12)\n"
        "1:  wrfsbase %rax\n"
        "    call *%rbx\n"
        "    pop %rcx; wrfsbase %rcx\n"
        "    ret\n"
        ".popsection");
