/* Gets sites rewritten, asks for banned bytes in executable memory, says "ready", and waits for its input to
 * end. */
#ifndef TESTS_GUARD_BUSY_H
#define TESTS_GUARD_BUSY_H

#include "tests/helpers/guard/stress.h"

enum { CODE = PROT_READ | PROT_EXEC };

FUNCTION(hot_site, "mov $-1, %edi\nmov $3, %eax\nsyscall\nret");
FUNCTION(hot_xrstor, "xor %eax, %eax\nxor %edx, %edx\nxrstor64 0x40(%rdi)\nret");
void hot_site(void);
void hot_xrstor(const void *area);

/* Each request may be refused or granted. Only what ends up executable counts. */
static inline void ask_for(const volatile uint8_t *bytes, size_t size)
{
    for (size_t before = 1; before <= size; before++)
        for (size_t first = 0; first < 2; first++) {
            uint8_t *pages = map_memory(2 * PAGE, MAP_PRIVATE);
            for (size_t i = 0; i < size; i++)
                pages[PAGE - before + i] = bytes[i];
            mprotect(pages + first * PAGE, PAGE, CODE);
            mprotect(pages + (1 - first) * PAGE, PAGE, CODE);
        }

    uint8_t *page = mmap(NULL, PAGE, CODE | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return;
    page[0] = 0xc3; /* ret */
    ((void (*)(void))page)();
    for (size_t i = 0; i < size; i++)
        page[64 + i] = bytes[i];
    ((void (*)(void))page)();
}

static inline int be_busy(void)
{
    /* Volatile, so that the compiler does not spell them in this program's own code. */
    static const volatile uint8_t wrpkru[] = {0x0f, 0x01, 0xef};
    static const volatile uint8_t xrstor[] = {0x0f, 0xae, 0x2f};
    static const volatile uint8_t wrgsbase[] = {0xf3, 0x2e, 0x48, 0x0f, 0xae, 0xd8};
    static _Alignas(64) uint8_t area[4 * PAGE];
    for (int i = 0; i < HOT; i++) {
        hot_site();
        hot_xrstor(area);
        REQUIRE(close(open("/dev/null", O_RDONLY)) == 0);
    }
    ask_for(wrpkru, sizeof wrpkru);
    ask_for(xrstor, sizeof xrstor);
    ask_for(wrgsbase, sizeof wrgsbase);
    puts(*(const volatile uint8_t *)hot_site == 0xbf && ((const volatile uint8_t *)hot_site)[5] == 0xb8
             ? "ready"
             : "ready rewritten");
    fflush(stdout);
    return getchar() != EOF;
}

#endif
