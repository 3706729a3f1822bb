/*
 * Usage: run_calls <>SCRIPT
 * Makes the system calls of a script that tests/support/call_notation.py has laid out. The script is mapped
 * shared at a fixed address, so its pointers are valid as they are, and the results survive a crash.
 */
#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SCRIPT_ADDRESS ((void *)0x10000000)

/* The script waits for each call of the first TURN_TAKERS threads. The others run alongside. */
enum { TURN_TAKERS = 3, THREADS = 5, VARIABLES = 32 };

/* These are not system calls. They use a page as data or as code, and give minus the signal if it faults. */
enum { PEEK = 1000, POKE, RUN };
enum { MOV_EAX = 0xb8, RET = 0xc3 };

struct step {
    int64_t thread, number;
    int64_t undisturbed;   /* the threads that run alongside must first finish what they have been given */
    int64_t variable;      /* takes a result that is no error; -1 for none */
    int64_t variable_args; /* a bit for each argument that is the index of a variable */
    int64_t arg[6];
    int64_t result;
};

static struct script {
    int64_t count;
    struct step steps[];
} * script;

static int64_t variables[VARIABLES];
static sem_t turn[THREADS], done, done_alongside;
static _Thread_local sigjmp_buf on_fault;
static _Thread_local volatile bool may_fault;

static void leave_fault(int number)
{
    if (may_fault)
        siglongjmp(on_fault, number);
    signal(number, SIG_DFL);
}

/* POKE writes a function that returns `value`, PEEK reads that value, and RUN calls such a function. */
static int64_t use_page(int64_t how, volatile uint8_t *page, uint8_t value)
{
    const int fault = sigsetjmp(on_fault, 1);
    may_fault = fault == 0;
    if (fault != 0)
        return -fault;
    const uint8_t code[] = {MOV_EAX, how == POKE ? value : page[1], 0, 0, 0, RET};
    bool is_code = true;
    for (size_t i = 0; i < sizeof code; i++) {
        if (how == POKE)
            page[i] = code[i];
        is_code &= page[i] == code[i];
    }
    const int64_t result = how == RUN && is_code ? 1000 + ((int32_t(*)(void))(uintptr_t)page)() : code[1];
    may_fault = false;
    return result;
}

/* listen would bind such a socket to every address of the machine. */
static bool is_unbound_inet(int fd)
{
    struct sockaddr_in address = {0};
    return getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0 &&
           address.sin_family == AF_INET && address.sin_addr.s_addr == INADDR_ANY;
}

static void perform(struct step *step)
{
    int64_t arg[6];
    for (size_t i = 0; i < 6; i++)
        arg[i] = (step->variable_args >> i & 1) != 0 ? variables[step->arg[i]] : step->arg[i];
    if (step->number >= PEEK) {
        step->result = use_page(step->number, (uint8_t *)arg[0], (uint8_t)arg[1]);
    } else if (step->number == SYS_listen && is_unbound_inet((int)arg[0])) {
        step->result = -EDESTADDRREQ;
    } else {
        const int64_t result = syscall(step->number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
        step->result = result == -1 ? -errno : result;
    }
    if (step->variable >= 0 && step->result >= 0)
        variables[step->variable] = step->result;
}

static void *work(void *own_turn)
{
    const int64_t self = (sem_t *)own_turn - turn;
    for (struct step *step = script->steps; step < script->steps + script->count; step++) {
        if (step->thread != self)
            continue;
        sem_wait(own_turn);
        perform(step);
        sem_post(self < TURN_TAKERS ? &done : &done_alongside);
    }
    /* It stays until the end, so that the process keeps its several threads. */
    sem_wait(own_turn);
    return NULL;
}

int main(void)
{
    struct stat status;
    if (fstat(0, &status) != 0)
        return 1;
    script = mmap(SCRIPT_ADDRESS, (size_t)status.st_size, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_FIXED_NOREPLACE, 0, 0);
    /* The calls must reach no file but their own, so only standard error stays open. */
    if (script == MAP_FAILED || close(0) != 0 || close(1) != 0)
        return 1;
    memset(variables, -1, sizeof variables);
    umask(022);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGSEGV, leave_fault);
    signal(SIGBUS, leave_fault);

    pthread_t threads[THREADS];
    bool started[THREADS] = {false};
    sem_init(&done, 0, 0);
    sem_init(&done_alongside, 0, 0);
    for (struct step *step = script->steps; step < script->steps + script->count; step++) {
        const int64_t thread = step->thread;
        if (thread == 0 || started[thread])
            continue;
        started[thread] = true;
        sem_init(&turn[thread], 0, 0);
        if (pthread_create(&threads[thread], NULL, work, &turn[thread]) != 0)
            return 1;
    }
    size_t under_way = 0;
    for (struct step *step = script->steps; step < script->steps + script->count; step++) {
        for (; step->undisturbed && under_way > 0; under_way--)
            sem_wait(&done_alongside);
        under_way += step->thread >= TURN_TAKERS;
        if (step->thread == 0)
            perform(step);
        else if (sem_post(&turn[step->thread]) == 0 && step->thread < TURN_TAKERS)
            sem_wait(&done);
    }
    for (size_t thread = 1; thread < THREADS; thread++)
        if (started[thread] && (sem_post(&turn[thread]) != 0 || pthread_join(threads[thread], NULL) != 0))
            return 1;
    return 0;
}
