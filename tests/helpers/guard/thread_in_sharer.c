/* A process that shares this one's memory and handlers starts a thread. Exits with 0 if that gave EAGAIN. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/wait.h>

#define STACK_SIZE 65536

static _Alignas(16) uint8_t stacks[2][STACK_SIZE];

static int thread(void *unused)
{
    (void)unused;
    return 1;
}

static int sharer(void *unused)
{
    const int32_t tid =
        clone(thread, stacks[1] + STACK_SIZE, CLONE_VM | CLONE_SIGHAND | CLONE_THREAD, unused);
    return tid < 0 && errno == EAGAIN ? 0 : 1;
}

int main(void)
{
    int32_t status = 0;
    const pid_t pid =
        clone(sharer, stacks[0] + STACK_SIZE, CLONE_VM | CLONE_VFORK | CLONE_SIGHAND | SIGCHLD, NULL);
    return pid > 0 && waitpid(pid, &status, 0) == pid && WIFEXITED(status) ? WEXITSTATUS(status) : 2;
}
