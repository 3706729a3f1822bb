// An exception thrown in a signal handler unwinds through the signal frame: out of a faulting store, and out
// of a system call, often enough for its site to be rewritten.
#include <csignal>
#include <cstdio>

namespace
{

int destroyed;

struct Counted {
    ~Counted()
    {
        destroyed++;
    }
};

void thrower(int number)
{
    throw number;
}

void store()
{
    Counted counted;
    volatile int *volatile nowhere = nullptr;
    *nowhere = 1;
}

void suspend()
{
    Counted counted;
    sigset_t none;
    sigemptyset(&none);
    raise(SIGUSR1);
    sigsuspend(&none);
}

int catches(void (*body)(), int wanted)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGUSR1);
    signal(wanted, thrower);
    int caught = 0;
    for (int round = 0; round < 24; round++) {
        sigprocmask(SIG_SETMASK, &held, nullptr);
        try {
            body();
        } catch (int number) {
            caught += number == wanted;
        }
    }
    return caught;
}

} // namespace

int main()
{
    const int faults = catches(store, SIGSEGV);
    const int calls = catches(suspend, SIGUSR1);
    std::printf("%d faults, %d calls, %d destructors\n", faults, calls, destroyed);
}
