/* Usage: much_code dense|sparse|rewritten|shared. Makes more pages of code, or more shared mappings, than the
 * monitor could keep a mapping each for. Prints "ok" if the code runs and most mappings are left. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, PAGES = 20000, SHARED = 34000, ALL = PROT_READ | PROT_WRITE | PROT_EXEC };

static uint8_t *map(size_t pages, int protection, int sharing)
{
    uint8_t *start = mmap(NULL, pages * PAGE, protection, sharing | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        abort();
    return start;
}

static void write_and_run(uint8_t *page, uint8_t value)
{
    memcpy(page, (uint8_t[]){0xb8, value, 0, 0, 0, 0xc3}, 6);
    if (((int (*)(void))(uintptr_t)page)() != value)
        abort();
}

static int count_mappings(void)
{
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "re");
    if (maps == NULL)
        abort();
    for (int letter; (letter = getc(maps)) != EOF;)
        count += letter == '\n';
    fclose(maps);
    return count;
}

int main(int argc, char **argv)
{
    int limit = PAGES / 2;
    if (argc != 2)
        return 2;
    uint8_t *code = map(PAGES, ALL, MAP_PRIVATE);
    if (strcmp(argv[1], "shared") == 0) {
        for (int i = 0; i < SHARED; i++)
            map(1, i % 2 ? PROT_READ : PROT_NONE, MAP_SHARED);
        write_and_run(code, 1);
        limit += SHARED;
    } else {
        const size_t step = strcmp(argv[1], "sparse") == 0 ? 2 : 1;
        for (size_t i = 0; i < PAGES; i += step)
            write_and_run(code + i * PAGE, (uint8_t)i % 8);
        for (size_t i = 0; strcmp(argv[1], "rewritten") == 0 && i < PAGES; i += 2)
            code[i * PAGE] = 0;
        limit = strcmp(argv[1], "dense") == 0 ? 500 : limit;
    }
    const int count = count_mappings();
    printf(count < limit ? "ok\n" : "%d mappings\n", count);
    return 0;
}
