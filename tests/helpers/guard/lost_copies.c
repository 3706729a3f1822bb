/* Steers the area for out-of-line code into a hole of the heap, and shrinks the heap over it. It needs the
 * legacy layout, in which the kernel takes the lowest hole. Exits with 0 if the area is still there. */
#include "monitor/core/task_parts.h"
#include "runtime/page.h"
#include "scanner/xol.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define DATA_SIZE (XOL_LITERALS * sizeof(uint64_t) + XOL_MARKS * sizeof(struct xol_mark))
#define AREA (XOL_SLOTS * (XOL_CODE + DATA_SIZE) + PAGE)

enum { NOT_STEERED = 100, UNMAPPED };

/* Fills the gaps below the heap, where the kernel would look first. */
static void fill_gaps(uintptr_t heap)
{
    static char text[65536];
    const int maps = open("/proc/self/maps", O_RDONLY);
    for (ssize_t length = 0, count = 1; count > 0; length += count)
        count = read(maps, text + length, sizeof text - 1 - length);
    close(maps);
    uintptr_t last = UINT64_C(1) << 32;
    for (char *line = text; *line != '\0' && last < heap; line = strchr(line, '\n') + 1) {
        const uintptr_t start = strtoul(line, &line, 16);
        const uintptr_t end = strtoul(line + 1, &line, 16);
        if (start > last)
            (void)mmap((void *)last, start - last, PROT_NONE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        last = end;
    }
}

int main(void)
{
    static const volatile uint8_t code[] = {0xc3, 0xc3, 0x0f, 0x01, 0xef};
    uint8_t *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, ANONYMOUS, -1, 0);
    for (size_t i = 0; i < sizeof code; i++)
        page[i] = code[i];
    char *heap = (char *)page_up(syscall(SYS_brk, 0));
    char *area = heap + PAGE;
    syscall(SYS_brk, area + AREA + PAGE);
    for (int round = 0; round < 3; round++) /* a page of stubs may appear meanwhile */
        fill_gaps((uintptr_t)heap);
    munmap(area, AREA);
    ((void (*)(void))(uintptr_t)page)();
    if (munmap(area, PAGE) == 0)
        return NOT_STEERED;

    syscall(SYS_brk, heap);
    return msync(area, PAGE, MS_ASYNC) == 0 ? 0 : UNMAPPED;
}
