/* Obeys one line of stdin at a time, and answers each with the pid of the process that now reads:
 *     sleep N      N more threads sleep in a mediated call
 *     wake         a signal interrupts them all, and they exit
 *     fork         the child takes over, until it reads `back`
 *     spawn        runs /bin/true through vfork
 *     jump ADDRESS jumps there, with the registers of creat("made") */
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_t threads[2048];
static size_t count;

static void do_nothing(int number)
{
    (void)number;
}

static void *sleep_in_monitor(void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    sigsuspend(&none);
    return unused;
}

static void start(size_t more)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 65536);
    for (; more > 0 && count < sizeof threads / sizeof *threads; more--)
        if (pthread_create(&threads[count++], &small, sleep_in_monitor, NULL) != 0)
            abort();
}

static void wake(void)
{
    for (; count > 0; count--)
        if (pthread_kill(threads[count - 1], SIGUSR1) != 0 || pthread_join(threads[count - 1], NULL) != 0)
            abort();
}

/* A gadget goes on at %rbx. */
static void jump(unsigned long address)
{
    long number = SYS_creat;
    __asm__ volatile("lea 1f(%%rip), %%rbx\n jmp *%3\n 1:"
                     : "+a"(number)
                     : "D"("made"), "S"(0600), "r"(address)
                     : "rbx", "rcx", "r11", "memory");
}

static void run_child(pid_t child)
{
    int status = 0;
    if (child == 0)
        count = 0;
    else if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        abort();
}

int main(void)
{
    sigset_t wakeup;
    sigemptyset(&wakeup);
    sigaddset(&wakeup, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wakeup, NULL);
    signal(SIGUSR1, do_nothing);
    for (char line[64]; fgets(line, sizeof line, stdin) != NULL && strcmp(line, "back\n") != 0;) {
        const unsigned long number = strtoul(line + strcspn(line, " "), NULL, 0);
        pid_t child = -1;
        if (strncmp(line, "sleep", 5) == 0)
            start(number);
        else if (strcmp(line, "wake\n") == 0)
            wake();
        else if (strcmp(line, "fork\n") == 0)
            run_child(fork());
        else if (strncmp(line, "jump", 4) == 0)
            jump(number);
        else if (strcmp(line, "spawn\n") == 0 &&
                 posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){line, NULL}, environ) == 0)
            run_child(child);
        close(-1); /* a mediated call */
        dprintf(STDOUT_FILENO, "%d\n", getpid());
    }
    return 0;
}
