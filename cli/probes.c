#include "cli/probes.h"

#include "cli/launch/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

#define PROBE_STACK_SIZE ((size_t)64 << 10)

bool probe_keys(void)
{
    const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    return key > 0 && pkey_free(key) == 0;
}

_Static_assert(SYS_exit_group == 231, "the number in exit_without_stack");

/* A handler starts with the key closed, so this one must not touch its stack. */
__attribute__((naked)) static void exit_without_stack(__attribute__((unused)) int signal_number)
{
    __asm__("mov $231, %eax; xor %edi, %edi; syscall");
}

static _Noreturn void signal_onto_keyed_stack(void)
{
    const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    const stack_t stack = {
        .ss_sp = mmap(NULL, PROBE_STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
        .ss_size = PROBE_STACK_SIZE,
    };
    const struct sigaction action = {.sa_handler = exit_without_stack, .sa_flags = SA_ONSTACK};
    sigset_t none;
    sigemptyset(&none);
    if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0 && key > 0 && stack.ss_sp != MAP_FAILED &&
        pkey_mprotect(stack.ss_sp, stack.ss_size, PROT_READ | PROT_WRITE, key) == 0 &&
        sigaltstack(&stack, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0 &&
        sigprocmask(SIG_SETMASK, &none, NULL) == 0)
        kill(getpid(), SIGUSR1);
    _exit(1);
}

/* A kernel that cannot write the frame kills the process, hence the child. It has no exit signal: a SIGCHLD
 * could stay pending for the program, and an ignored one would lose the status. */
bool probe_keyed_signal_stack(void)
{
    const pid_t child = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
    if (child == 0)
        signal_onto_keyed_stack();
    /* Too many processes says nothing about the kernel. One that lacks the feature kills the program at its
     * first trap, so going on is safe. */
    if (child < 0)
        return errno == EAGAIN;
    int status = 0;
    return TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) == child && status == 0;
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
