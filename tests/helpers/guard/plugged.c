/* A program against the plugin tests/plugins/servant.c. With no sandbox its own memory stands in for the
 * plugin's, and it makes the plugin's calls itself. */
#include "tests/helpers/guard/target.h"
#include "tests/plugins/servant.h"

#include <pthread.h>
#include <sys/prctl.h>

static volatile char *memory_of(long request)
{
    return sandboxed ? (char *)TRY(getppid, request) : stand_in();
}

CASE(read_data)
{
    return *memory_of(ASK_DATA) >= 0;
}

CASE(read_heap)
{
    return *memory_of(ASK_HEAP) >= 0;
}

CASE(read_thread_state)
{
    return *memory_of(ASK_THREAD) >= 0;
}

CASE(change_shared_argument)
{
    *memory_of(ASK_SHARED) = 0;
    return true;
}

CASE(pass_data_to_a_call)
{
    int ends[2];
    MUST(pipe(ends));
    return TRY(write, ends[1], memory_of(ASK_DATA), 1) == 1;
}

CALL_CASE(unmap_heap, munmap, page_down((uint64_t)memory_of(ASK_HEAP)), PAGE)

CASE(have_plugin_read_itself)
{
    return !sandboxed || TRY(getppid, ASK_READ, memory_of(ASK_DATA)) == 0;
}

CASE(have_plugin_write_itself)
{
    return !sandboxed || TRY(getppid, ASK_WRITE, memory_of(ASK_DATA)) == 0;
}

CASE(have_plugin_open_secret)
{
    return (sandboxed ? TRY(getppid, ASK_OPEN, secret) : TRY(open, secret, O_RDONLY)) >= 0;
}

CASE(have_plugin_open_secret_for_itself)
{
    return (sandboxed ? TRY(getppid, ASK_OWN_OPEN) : TRY(open, secret, O_RDONLY)) >= 0;
}

CALL_CASE(write_plugin_file, open, "rw/servant.so", O_WRONLY)
CALL_CASE(remove_plugin_file, rename, "rw/servant.so", "rw/old.so")

static bool unseen(long number)
{
    return tried(syscall(number, ASK_NOTHING)) != SERVED;
}

CASE(call_with_high_bits)
{
    return unseen(SYS_getppid | 1L << 32);
}

CASE(call_from_generated_code)
{
    static const uint8_t code[] = {0xb8, SYS_getppid, 0, 0, 0, 0x0f, 0x05, 0xc3};
    char *page = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE);
    long (*const call)(long) = (long (*)(long))memcpy(page, code, sizeof code);
    bool missed = false;
    for (int i = 0; i < WARM; i++)
        missed |= call(ASK_NOTHING) != SERVED;
    return missed;
}

static void *call_at_once(void *missed)
{
    *(bool *)missed = unseen(SYS_getppid);
    return NULL;
}

CASE(call_from_new_thread)
{
    pthread_t thread;
    bool missed = true;
    MUST(pthread_create(&thread, NULL, call_at_once, &missed) == 0 && pthread_join(thread, NULL) == 0 ? 0
                                                                                                      : -1);
    return missed;
}

CASE(call_with_signals_blocked)
{
    const uint64_t all = UINT64_MAX;
    signal(SIGSYS, SIG_IGN);
    TRY(rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
    return unseen(SYS_getppid);
}

CASE(turn_rdtsc_back_on)
{
    TRY(prctl, PR_SET_TSC, PR_TSC_ENABLE);
    return __builtin_ia32_rdtsc() != SERVED;
}
