#include "cli/probes.h"

#include "cli/base/old_kernel.h"
#include "cli/launch/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

#define PROBE_STACK_SIZE 65536
#define TEXT(words) #words
#define TEXT_OF(macro) TEXT(macro)

bool probe_keys(void)
{
    const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    return key > 0 && pkey_free(key) == 0;
}

static sigjmp_buf after_probe;
__attribute__((used)) static _Alignas(16) uint8_t handler_stack[PROBE_STACK_SIZE];

__attribute__((used)) static _Noreturn void leave_handler(int number)
{
    siglongjmp(after_probe, number);
}

/* A handler starts with the key closed, so this one first leaves the stack that it is given. */
__attribute__((naked)) static void on_probe_signal(__attribute__((unused)) int number)
{
    __asm__("lea handler_stack + " TEXT_OF(PROBE_STACK_SIZE) "(%rip), %rsp; call leave_handler");
}

/* A kernel that cannot write the frame raises SIGSEGV instead, whose frame goes to the ordinary stack. */
static bool signal_arrives_on(const stack_t *stack)
{
    struct sigaction old_urgent;
    struct sigaction old_fault;
    sigset_t mask;
    sigset_t old_mask;
    sigfillset(&mask);
    sigdelset(&mask, SIGURG);
    sigdelset(&mask, SIGSEGV);
    sigaction(SIGURG, &(struct sigaction){.sa_handler = on_probe_signal, .sa_flags = SA_ONSTACK},
              &old_urgent);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_probe_signal}, &old_fault);
    volatile bool arrived = false;
    switch (sigsetjmp(after_probe, true)) {
    case 0:
        if (sigaltstack(stack, NULL) == 0 && sigprocmask(SIG_SETMASK, &mask, &old_mask) == 0) {
            raise(SIGURG);
            sigprocmask(SIG_SETMASK, &old_mask, NULL);
        }
        break;
    case SIGURG:
        arrived = true;
        break;
    default:
        break;
    }
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    sigaction(SIGURG, &old_urgent, NULL);
    sigaction(SIGSEGV, &old_fault, NULL);
    return arrived;
}

static bool try_keyed_signal_stack(void)
{
    const int key = old_kernel_forced() ? -1 : pkey_alloc(0, PKEY_DISABLE_ACCESS);
    if (key < 0)
        return false;
    void *memory = mmap(NULL, PROBE_STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const bool works = memory != MAP_FAILED &&
                       pkey_mprotect(memory, PROBE_STACK_SIZE, PROT_READ | PROT_WRITE, key) == 0 &&
                       signal_arrives_on(&(stack_t){.ss_sp = memory, .ss_size = PROBE_STACK_SIZE});
    munmap(memory, PROBE_STACK_SIZE);
    pkey_free(key);
    return works;
}

bool probe_keyed_signal_stack(void)
{
    static bool tried;
    static bool works;
    if (!tried)
        works = try_keyed_signal_stack();
    tried = true;
    return works;
}

bool probe_user_dispatch(void)
{
    return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0L, 0L, 0L) == 0;
}

bool probe_seccomp(void)
{
    const uint32_t action = SECCOMP_RET_TRAP;
    return syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) == 0;
}

bool probe_openat2(void)
{
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    const int fd = (int)syscall(SYS_openat2, AT_FDCWD, "/", &how, sizeof how);
    return fd >= 0 && close(fd) == 0;
}

bool probe_memfd_exec(void)
{
    int fd = memfd_create("lzbox-probe", MFD_CLOEXEC | MFD_EXEC);
    /* A kernel that does not know the flag makes every memfd executable. */
    if (fd < 0 && errno == EINVAL)
        fd = memfd_create("lzbox-probe", MFD_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat status;
    const bool executable = fstat(fd, &status) == 0 && (status.st_mode & S_IXUSR) != 0;
    close(fd);
    return executable;
}

/* The line has a number for each PID namespace, from that of the procfs down to the process's own. */
static bool procfs_is_of_this_namespace(void)
{
    FILE *status = fopen("/proc/thread-self/status", "re");
    if (status == NULL)
        return false;
    char *line = NULL;
    size_t room = 0;
    bool nested = false;
    while (getline(&line, &room, status) > 0)
        if (strncmp(line, "NSpid:", strlen("NSpid:")) == 0)
            nested = strchr(line, '\t') != strrchr(line, '\t');
    free(line);
    fclose(status);
    return !nested;
}

/* Not so after `unshare --pid` without --fork. A kernel without PID namespaces has neither link. */
static bool children_stay_in_this_namespace(void)
{
    struct stat own;
    struct stat next;
    return stat("/proc/thread-self/ns/pid", &own) != 0 ||
           (stat("/proc/thread-self/ns/pid_for_children", &next) == 0 && next.st_ino == own.st_ino);
}

/* The monitor reads its descriptors' names under its pid, which must not be another process's there. */
bool probe_proc(void)
{
    struct statfs status;
    return statfs("/proc/thread-self/fd", &status) == 0 && status.f_type == PROC_SUPER_MAGIC &&
           procfs_is_of_this_namespace() && children_stay_in_this_namespace();
}

bool probe_landlock(void)
{
    return landlock_abi() >= LANDLOCK_ABI_REFER;
}

bool probe_landlock_network(void)
{
    return landlock_abi() >= LANDLOCK_ABI_NETWORK;
}

bool probe_landlock_scope(void)
{
    return landlock_abi() >= LANDLOCK_ABI_SCOPE;
}
