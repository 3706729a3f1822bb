/* Finds the monitor and the stubs from inside the sandbox, as any program can. */
#ifndef TESTS_GUARD_TARGETS_H
#define TESTS_GUARD_TARGETS_H

#include "monitor/core/space.h"
#include "tests/helpers/guard/stress.h"

#include <ucontext.h>

enum { TARGETS_MAX = 65536, STUB_PAGES_MAX = 64, STUB_FILLER = 0xcc };

struct targets {
    uintptr_t code, image_end;
    uintptr_t stub_pages[STUB_PAGES_MAX];
    size_t stub_page_count;
    uintptr_t addresses[TARGETS_MAX]; /* first those in the monitor, then each byte of each stub */
    size_t in_monitor, count;
};

static inline unsigned long read_number(void)
{
    char word[32];
    return scanf("%31s", word) == 1 ? strtoul(word, NULL, 10) : ULONG_MAX;
}

static inline bool is_stub_page(const uint8_t *page)
{
    size_t filler = 0;
    for (size_t i = 0; i < PAGE; i++)
        filler += page[i] == STUB_FILLER;
    return filler > PAGE / 2;
}

static inline void read_maps(struct targets *targets, uintptr_t code_size)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    REQUIRE(maps != NULL);
    for (char line[512]; fgets(line, sizeof line, maps) != NULL;) {
        char *rest = NULL;
        const uintptr_t start = strtoul(line, &rest, 16);
        const uintptr_t end = strtoul(rest + 1, &rest, 16);
        const bool executable = strncmp(rest, " r-x", 4) == 0;
        const bool in_memfd = strstr(rest, "/memfd:lzbox") != NULL;
        if (in_memfd || (start == targets->image_end && strstr(rest, "[heap]") == NULL))
            targets->image_end = end;
        if (in_memfd && executable && end - start == code_size)
            targets->code = start;
        for (uintptr_t page = start; executable && !in_memfd && page < end; page += PAGE)
            if (is_stub_page((const uint8_t *)page) && targets->stub_page_count < STUB_PAGES_MAX)
                targets->stub_pages[targets->stub_page_count++] = page;
    }
    fclose(maps);
}

/* Standard input gives the size of the monitor's code mapping, and then offsets into it. */
static inline void find_targets(struct targets *targets)
{
    read_maps(targets, read_number());
    REQUIRE(targets->code != 0);
    for (unsigned long offset = 0; (offset = read_number()) != ULONG_MAX;) {
        REQUIRE(targets->count < TARGETS_MAX);
        targets->addresses[targets->count++] = targets->code + offset;
    }
    targets->in_monitor = targets->count;
    for (size_t i = 0; i < targets->stub_page_count; i++) {
        const uint8_t *page = (const uint8_t *)targets->stub_pages[i];
        /* A stub may hold a filler byte by chance, so the byte after any other counts too. */
        for (size_t j = 0; j < PAGE && targets->count < TARGETS_MAX; j++)
            if (page[j] != STUB_FILLER || (j > 0 && page[j - 1] != STUB_FILLER))
                targets->addresses[targets->count++] = (uintptr_t)&page[j];
    }
}

static inline bool is_hidden(const struct targets *targets, uintptr_t address)
{
    for (size_t i = 0; i < targets->stub_page_count; i++)
        if (page_down(address) == targets->stub_pages[i])
            return true;
    return address < targets->image_end && address >= targets->code - SPACE_SIZE;
}

/* All the code of a static program lies between these two. */
extern const char __executable_start[], etext[];

/* For a handler in a static program. */
static inline void require_own_context(const struct targets *targets, const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    REQUIRE(has_program_rights());
    REQUIRE(registers[REG_RIP] >= (greg_t)__executable_start && registers[REG_RIP] < (greg_t)etext);
    for (size_t i = 0; i < NGREG; i++)
        REQUIRE(!is_hidden(targets, registers[i]));
}

#endif
