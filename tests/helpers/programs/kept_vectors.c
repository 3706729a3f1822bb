/* Writes a large buffer, and one that ends in a hole, with values in the SSE registers. Exits 0 if those are
 * still there. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SIZE ((size_t)4096)
#define EACH(text) ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n" text "\n.endr\n"

static bool keeps_registers(const char *buffer, size_t size)
{
    uint8_t before[256];
    uint8_t after[256] = {0};
    int64_t number = SYS_write;
    for (size_t i = 0; i < sizeof before; i++)
        before[i] = (uint8_t)i;
    __asm__ volatile(
        EACH("movups 16 * \\n(%[before]), %%xmm\\n") "syscall\n" EACH("movups %%xmm\\n, 16 * \\n(%[after])")
        : "+a"(number)
        : "D"(STDOUT_FILENO), "S"(buffer), "d"(size), [before] "r"(before), [after] "r"(after)
        : "rcx", "r11", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
          "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
    return memcmp(before, after, sizeof before) == 0;
}

int main(void)
{
    char *pages = mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 'x', SIZE);
    munmap(pages + SIZE, SIZE);
    for (uint32_t i = 0; i < 20; i++) /* the later calls come from a rewritten site */
        if (!keeps_registers(pages, SIZE) || !keeps_registers(pages + SIZE - 1000, 2000))
            return 1;
    return 0;
}
