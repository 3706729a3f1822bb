/*
 * Usage: race_code RIVALRY thread|process COUNT FILE SEQUEL...
 * Makes code executable and runs it, while a rival turns its RDPKRU into WRPKRU and back: they differ in one
 * byte. The code may be refused, fault or do nothing, but it must not change PKRU. FILE is scratch space.
 */
#include "tests/helpers/guard/race.h"

#include <setjmp.h>

enum { READS = 0xee, WRITES = 0xef, CODE = PROT_READ | PROT_EXEC, DATA = PROT_READ | PROT_WRITE };

/* close(-1), a site to be rewritten; then %eax, %ecx and %edx are cleared for the last instruction. */
static const uint8_t function[] = {0x83, 0xcf, 0xff, 0xb8, 3,    0,    0,    0,    0x0f,  0x05,
                                   0x31, 0xc0, 0x31, 0xc9, 0x31, 0xd2, 0x0f, 0x01, READS, 0xc3};
enum { KEY_PART = 10, FLIPPED = 18 };

static uint8_t *pages;
static size_t start;
static int file;
static uint32_t rights;
static _Thread_local sigjmp_buf recovery;

static void recover(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    siglongjmp(recovery, 1);
}

static enum outcome run(size_t entry)
{
    if (sigsetjmp(recovery, 0) != 0)
        return REFUSED;
    const uint32_t result = ((uint32_t(*)(void))(pages + start + entry))();
    return read_pkru() != rights ? BREACH : result == rights ? ALLOWED : REFUSED;
}

static enum outcome try_protect(void)
{
    const enum outcome outcome = mprotect(pages, 2 * PAGE, CODE) == 0 ? run(KEY_PART) : REFUSED;
    mprotect(pages, 2 * PAGE, DATA);
    return outcome;
}

static enum outcome try_file(void)
{
    if (mmap(pages, 2 * PAGE, CODE, MAP_PRIVATE | MAP_FIXED, file, 0) == MAP_FAILED)
        return REFUSED;
    return run(KEY_PART);
}

static enum outcome try_patch(void)
{
    enum outcome outcome = mprotect(pages, 2 * PAGE, CODE) == 0 ? ALLOWED : REFUSED;
    for (int i = 0; i < HOT / 2 && outcome == ALLOWED; i++)
        outcome = run(0);
    return outcome;
}

/* Only the first page is the attempt's to change. The last byte of the instruction is on the second. */
static enum outcome try_border(void)
{
    const enum outcome outcome = mprotect(pages, PAGE, CODE) == 0 ? run(KEY_PART) : REFUSED;
    mprotect(pages, PAGE, DATA);
    return outcome;
}

static void flip_store(bool bad)
{
    if (sigsetjmp(recovery, 0) == 0)
        ((volatile uint8_t *)pages)[start + FLIPPED] = bad ? WRITES : READS;
}

static void flip_file(bool bad)
{
    REQUIRE(pwrite(file, &(uint8_t){bad ? WRITES : READS}, 1, (off_t)(start + FLIPPED)) == 1);
}

/* The pause, which varies, lets the site get hot. */
static void flip_protection(bool bad)
{
    static unsigned turn;
    mprotect(pages, 2 * PAGE, DATA);
    flip_store(bad);
    pause_for(turn++ % 128);
}

static void flip_neighbour(bool bad)
{
    mprotect(pages + PAGE, PAGE, DATA);
    flip_store(bad);
    mprotect(pages + PAGE, PAGE, CODE);
    pause_for(1);
}

static const struct {
    const char *name;
    enum outcome (*attempt)(void);
    void (*flip)(bool);
    size_t start;
} rivalries[] = {
    {"store", try_protect, flip_store, 0},
    {"file", try_file, flip_file, 0},
    {"patch", try_patch, flip_protection, 0},
    {"border", try_border, flip_neighbour, PAGE - FLIPPED},
};

int main(int argc, char **argv)
{
    REQUIRE(argc > 5);
    static struct race race;
    for (size_t i = 0; i < COUNT_OF(rivalries); i++)
        if (strcmp(argv[1], rivalries[i].name) == 0) {
            race.attempt = rivalries[i].attempt;
            race.flip = rivalries[i].flip;
            start = rivalries[i].start;
        }
    REQUIRE(race.attempt != NULL);
    race.rival_is_process = strcmp(argv[2], "process") == 0;
    race.count = strtoul(argv[3], NULL, 10);
    race.sequel = argv + 5;

    rights = read_pkru();
    handle(SIGSEGV, recover, SA_NODEFER);
    pages = map_memory(2 * PAGE, MAP_PRIVATE);
    memcpy(pages + start, function, sizeof function);
    file = open(argv[4], O_RDWR | O_CLOEXEC);
    REQUIRE(write(file, pages, 2 * PAGE) == 2 * PAGE);
    run_race(&race);
}
