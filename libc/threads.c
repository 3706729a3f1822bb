/* Starts musl, and gives each thread of the program a thread of musl's to be during hooks.
 *
 * musl makes and ends those itself, so that its locks, TLS and destructors work as ever. Only the kernel's
 * part is left out: __clone makes no thread, and the call exit comes back here. */
#include "include/lzbox/plugin.h"
#include "libc/runtime.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

/* Parts of musl's start and exit. */
void __init_libc(char **environment, char *name);
void __libc_start_init(void);
void __funcs_on_exit(void);
void __libc_exit_fini(void);
int __clone(int (*function)(void *), void *stack, int flags, void *argument, int *tid, void *tls,
            int *cleared);

/* A thread of musl's that belongs to no thread of the program. A new one borrows it to call pthread_create.
 */
static uint64_t creator;
static bool creator_lock;    /* guards it, and `created` */
static uint64_t created;     /* the %fs base of the newest thread */
static int *cleared_at_exit; /* the lock that the kernel would release */
static _Thread_local jmp_buf *after_exit;

static uint64_t get_fs(void)
{
    uint64_t base = 0;
    __asm__ volatile("rdfsbase %0" : "=r"(base));
    return base;
}

/* musl needs a tid only to tell who holds a lock. Real ones would be wrong after a fork. */
int32_t runtime_new_tid(void)
{
    static _Atomic uint32_t last;
    return (int32_t)(last++ % (1U << 29)) + 1;
}

int __clone(int (*function)(void *), void *stack, int flags, void *argument, int *tid, void *tls,
            int *cleared)
{
    (void)function, (void)stack, (void)flags, (void)argument;
    if (get_fs() != creator) /* the plugin's own pthread_create */
        return -ENOSYS;
    created = (uint64_t)tls;
    cleared_at_exit = cleared;
    return *tid = runtime_new_tid();
}

static void *never_run(void *unused)
{
    return unused;
}

static uint64_t create_thread(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    pthread_attr_setguardsize(&attributes, 0);
    if (pthread_create(&thread, &attributes, never_run, NULL) == 0)
        return created;
    if (runtime_is_domain)
        abort();
    lz_log("out of memory for a thread");
    lz_exit(126);
}

static void become_creator(void)
{
    while (__atomic_test_and_set(&creator_lock, __ATOMIC_ACQUIRE))
        runtime_syscall(SYS_sched_yield, LZ_ARGS(0));
    set_fs(creator);
}

static void stop_being_creator(uint64_t base)
{
    set_fs(base);
    __atomic_clear(&creator_lock, __ATOMIC_RELEASE);
}

void runtime_thread_exited(void)
{
    if (after_exit != NULL)
        longjmp(*after_exit, 1);
}

__attribute__((noinline)) static pthread_t run_to_exit(void)
{
    jmp_buf back;
    runtime_destroy_thread_locals();
    after_exit = &back;
    if (setjmp(back) == 0)
        pthread_exit(NULL);
    after_exit = NULL;
    __atomic_store_n(cleared_at_exit, 0, __ATOMIC_SEQ_CST);
    lz_wake(cleared_at_exit);
    return pthread_self();
}

static void end_thread(void)
{
    if (get_fs() == 0)
        return;
    pthread_t thread = run_to_exit();
    become_creator();
    pthread_join(thread, NULL);
    stop_being_creator(0);
}

const Elf64_Phdr *runtime_segment(uint32_t type)
{
    const Elf64_Phdr *segments = (const Elf64_Phdr *)((uintptr_t)&__ehdr_start + __ehdr_start.e_phoff);
    for (size_t i = 0; i < __ehdr_start.e_phnum; i++)
        if (segments[i].p_type == type)
            return &segments[i];
    return NULL;
}

/* The plugin gets an empty environment, and random bytes of its own: the program chooses the first and knows
 * the second of those that it was started with. */
static void start(void)
{
    static uint64_t vector[13]; /* the environment's null pointer, and the auxiliary vector */
    static uint8_t random[16];
    static char name[] = "plugin";
    const uint64_t entries[] = {AT_PHDR,   (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff,
                                AT_PHNUM,  __ehdr_start.e_phnum,
                                AT_PHENT,  sizeof(Elf64_Phdr),
                                AT_PAGESZ, PAGESIZE,
                                AT_RANDOM, (uintptr_t)random};
    __builtin_memcpy(vector + 1, entries, sizeof entries);
    runtime_syscall(SYS_getrandom, LZ_ARGS((uintptr_t)random, sizeof random));
    __init_libc((char **)vector, name);
    creator = get_fs();
    creator = create_thread();
    setvbuf(stdout, NULL, _IOLBF, 0);
    __libc_start_init();
}

static void step(enum libc_step which)
{
    switch (which) {
    case LIBC_START:
        start();
        break;
    case LIBC_THREAD_BEGIN:
        end_thread();
        become_creator();
        stop_being_creator(create_thread());
        break;
    case LIBC_THREAD_END:
        end_thread();
        break;
    case LIBC_EXIT:
        runtime_destroy_thread_locals();
        __funcs_on_exit();
        __libc_exit_fini();
        __attribute__((fallthrough));
    case LIBC_FLUSH:
        fflush(NULL);
        runtime_flush_line();
        break;
    }
}

__attribute__((visibility("default"))) const struct lz_libc lz_libc = {runtime_syscall, LIBC_VERSION, step};
