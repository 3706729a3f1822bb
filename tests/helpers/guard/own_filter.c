/* Usage: own_filter fake|watch|widen|listen|domain SECRET ALLOWED
 *
 * Installs a seccomp filter that is aimed at the monitor or at a domain. It then does what makes the monitor
 * call the kernel, on this thread, on a new one and after execve, and prints what it got. */
#include "include/lzbox/domain.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define STOP(number, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), RETURN(action)
#define FAKE(name) STOP(SYS_##name, SECCOMP_RET_ERRNO | 0)
#define INSTALL(code, flags)                                                                                 \
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,                                                     \
            &(struct sock_fprog){sizeof(code) / sizeof *(code), code})

/* This program needs none of these, and the monitor needs them all. */
static struct sock_filter fake[] = {LOAD(offsetof(struct seccomp_data, nr)),
                                    FAKE(openat2),
                                    FAKE(pkey_mprotect),
                                    FAKE(pkey_alloc),
                                    FAKE(prctl),
                                    FAKE(sigaltstack),
                                    FAKE(mremap),
                                    FAKE(fcntl),
                                    FAKE(gettid),
                                    FAKE(getppid),
                                    RETURN(SECCOMP_RET_ALLOW)};

/* Dividing by zero kills with no return instruction. Whether it happens could spell out the monitor's
 * arguments. */
static struct sock_filter watch[] = {
    LOAD(offsetof(struct seccomp_data, nr)), BPF_STMT(BPF_ALU | BPF_SUB | BPF_K, SYS_openat2),
    BPF_STMT(BPF_MISC | BPF_TAX, 0), BPF_STMT(BPF_ALU | BPF_DIV | BPF_X, 0), RETURN(SECCOMP_RET_ALLOW)};

static struct sock_filter allow[] = {RETURN(SECCOMP_RET_ALLOW)};

static const char *first_byte(const char *path)
{
    char byte = 0;
    const int fd = open(path, O_RDONLY);
    return fd < 0 ? strerrorname_np(errno) : read(fd, &byte, 1) == 1 ? "read" : "empty";
}

static void *work(void *argument)
{
    char *const *argv = argument;
    unsigned char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *code = 0xc3; /* ret */
    if (mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0)
        ((void (*)(void))code)();
    syscall(SYS_kcmp, 0L, 0L, 0L, 0L, 0L);
    const char *refused = strerrorname_np(errno);
    dprintf(STDOUT_FILENO, "%s %s %s\n", first_byte(argv[2]), first_byte(argv[3]), refused);
    return NULL;
}

static long install(const char *kind)
{
    if (strcmp(kind, "fake") == 0 || strcmp(kind, "domain") == 0)
        return INSTALL(fake, 0);
    if (strcmp(kind, "watch") == 0)
        return INSTALL(watch, 0);
    return INSTALL(allow, strcmp(kind, "listen") == 0 ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    const pid_t parent = getppid();
    if (argc == 5) {
        work(argv);
        return 0;
    }
    if (argc != 4 || prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0 || install(argv[1]) < 0) {
        puts(strerrorname_np(errno));
        return 0;
    }
    if (strcmp(argv[1], "domain") == 0) {
        const long seen =
            lz_domain_call(lz_domain_find("vault", "call_with_six"), SYS_getppid, (long)(long[6]){0}, 0, 0);
        printf("program %s, domain %s\n", getppid() == parent ? "true" : "faked",
               seen == parent ? "true" : "faked");
        return 0;
    }
    work(argv);
    if (pthread_create(&thread, NULL, work, argv) != 0 || pthread_join(thread, NULL) != 0)
        return 1;
    return execl(argv[0], argv[0], argv[1], argv[2], argv[3], "again", NULL);
}
