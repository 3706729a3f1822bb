/* The program of tests/samples/recording-1. It has no libc, so it makes the same calls wherever it is built.
 * Never change its calls. */
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static int64_t call(int64_t number, int64_t a, int64_t b, int64_t c, int64_t d, int64_t e)
{
    register int64_t r10 __asm__("r10") = d;
    register int64_t r8 __asm__("r8") = e;
    register int64_t r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static void show(uint64_t value)
{
    char line[17];
    for (uint32_t i = 0; i < 16; i++)
        line[i] = "0123456789abcdef"[value >> (60 - 4 * i) & 15];
    line[16] = '\n';
    call(SYS_write, 1, (int64_t)line, sizeof line, 0, 0);
}

static void end(int32_t number)
{
    call(SYS_exit_group, number, 0, 0, 0, 0);
}

void begin(void);
__attribute__((force_align_arg_pointer)) void begin(void)
{
    enum { HAS_RESTORER = 0x04000000 };
    uint64_t value = 0;
    const int64_t fd = call(SYS_open, (int64_t) "input", O_RDONLY, 0, 0, 0);
    call(SYS_write, 1, call(SYS_mmap, 0, 6, PROT_READ, MAP_PRIVATE, fd), 6, 0, 0);
    call(SYS_getrandom, (int64_t)&value, sizeof value, 0, 0, 0);
    show(value);
    show(__builtin_ia32_rdtsc());
    if (call(SYS_fork, 0, 0, 0, 0, 0) == 0)
        end(3);
    value = 0;
    call(SYS_wait4, -1, (int64_t)&value, 0, 0, 0);
    show(value);
    const uint64_t action[4] = {(uint64_t)end, HAS_RESTORER, (uint64_t)end, 0};
    call(SYS_rt_sigaction, SIGUSR1, (int64_t)action, 0, sizeof(uint64_t), 0);
    call(SYS_kill, call(SYS_getpid, 0, 0, 0, 0, 0), SIGUSR1, 0, 0, 0);
    end(1);
}
