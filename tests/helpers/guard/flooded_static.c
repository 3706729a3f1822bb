/*
 * Usage: flooded_static COUNT SECRET < TARGETS
 * Sends COUNT real-time signals, numbered, to threads that are making calls. Prints counts.
 */
#include "tests/helpers/guard/targets.h"

#include <semaphore.h>

/* A burst is small, since queued signals count against a limit that all of the user's processes share. */
enum { WORKERS = 2, BURST_MAX = 128 };

static struct worker {
    pthread_t thread;
    atomic_int sent, handled;
} workers[WORKERS];

static struct targets targets;
static const char *secret;
static sem_t drained;
static atomic_bool over;
static _Thread_local struct worker *self;

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    require_own_context(&targets, context);
    REQUIRE(info->si_value.sival_int == self->handled);
    self->handled++;
}

static void make_calls(void)
{
    sigset_t mask;
    REQUIRE(is_denied(secret));
    REQUIRE(close(open("/dev/null", O_RDONLY)) == 0);
    REQUIRE(fcntl(STDIN_FILENO, F_GETFD) == 0);
    REQUIRE(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && !sigismember(&mask, SIGRTMIN));
    REQUIRE(has_program_rights());
}

/* It goes on with its calls while it waits, so that the next burst finds it anywhere in one. */
static void *work(void *argument)
{
    self = argument;
    for (int reported = -1; !over;) {
        make_calls();
        const int sent = self->sent;
        if (sent != reported && self->handled == sent) {
            reported = sent;
            sem_post(&drained);
        }
    }
    return NULL;
}

static void await_workers(void)
{
    const struct timespec end = {.tv_sec = time(NULL) + PATIENCE};
    for (size_t i = 0; i < WORKERS; i++)
        REQUIRE(sem_timedwait(&drained, &end) == 0);
}

static void send_burst(struct worker *worker, int size)
{
    const int first = worker->sent;
    worker->sent += size;
    for (int i = 0; i < size; i++)
        REQUIRE(pthread_sigqueue(worker->thread, SIGRTMIN, (union sigval){.sival_int = first + i}) == 0);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3 && sem_init(&drained, 0, 0) == 0);
    const long count = strtol(argv[1], NULL, 10);
    secret = argv[2];
    for (int i = 0; i < HOT; i++)
        make_calls();
    find_targets(&targets);
    handle(SIGRTMIN, on_signal, 0);
    for (size_t i = 0; i < WORKERS; i++)
        workers[i].thread = start_thread(work, &workers[i]);
    await_workers();

    long sent = 0;
    for (int round = 0; sent < count; round++) {
        const int size = 1 + round * 37 % BURST_MAX;
        for (size_t i = 0; i < WORKERS; i++, sent += size)
            send_burst(&workers[i], size);
        await_workers();
    }
    over = true;
    long handled = 0;
    for (size_t i = 0; i < WORKERS; i++) {
        REQUIRE(pthread_join(workers[i].thread, NULL) == 0);
        handled += workers[i].handled;
    }
    printf("sent=%ld handled=%ld\n", sent, handled);
    return 0;
}
