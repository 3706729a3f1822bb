/* Shared memory can be executable, and what runs is what was written last, by whichever way. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/shm.h>

enum { DATA = PROT_READ | PROT_WRITE, CODE = PROT_READ | PROT_EXEC };
enum { HOT = 300 }; /* calls, after which the monitor runs a copy where it can */

static uint8_t *writable, *runnable;
static atomic_int newest;

static void write_code(uint8_t *at, uint8_t value)
{
    memcpy(at, (uint8_t[]){0xb8, value, 0, 0, 0, 0xc3}, 6);
}

static int run(const uint8_t *code)
{
    return ((int (*)(void))(uintptr_t)code)();
}

static bool keeps_returning(const uint8_t *code, int value)
{
    for (int i = 0; i < (this_round < 2 ? HOT : 2); i++)
        if (run(code) != value)
            return false;
    return true;
}

static uint8_t *view(int fd, int protection, off_t offset)
{
    uint8_t *pages =
        mmap(NULL, 2 * PAGE - offset, protection, MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, offset);
    CHECK(pages != MAP_FAILED);
    return pages;
}

static int sized(int fd)
{
    CHECK(ftruncate(fd, 2 * PAGE) == 0);
    return fd;
}

static void *follow_newest(void *unused)
{
    for (int least; (least = newest) < 20;)
        EXPECT(run(runnable) >= least);
    return unused;
}

static void write_42(void)
{
    write_code(writable, 42);
}

/* As .NET does. */
static void two_views(void)
{
    const int fd = sized(memfd_create("code", 0));
    runnable = view(fd, PROT_NONE, 0) + PAGE;
    CHECK(mprotect(runnable, PAGE, CODE) == 0);
    for (uint8_t i = 1; i < 3; i++) {
        writable = view(fd, DATA, PAGE);
        write_code(writable, i);
        CHECK(munmap(writable, PAGE) == 0);
        EXPECT(keeps_returning(runnable, i));
    }
    writable = view(fd, PROT_READ, PAGE);
    CHECK(mprotect(writable, PAGE, DATA) == 0);
    write_code(writable, 3);
    EXPECT(keeps_returning(runnable, 3) && runnable[1] == 3);
    uint8_t *third = mremap(writable, 0, PAGE, MREMAP_MAYMOVE);
    write_code(third, 0);
    EXPECT(keeps_returning(runnable, 0));

    newest = 0;
    pthread_t thread = start_thread(follow_newest, NULL);
    for (uint8_t i = 1; i <= 20; i++) {
        *(volatile uint8_t *)(writable + 1) = i;
        newest = i;
        EXPECT_EQUAL(run(runnable), i);
    }
    join_thread(thread);
    EXPECT_EQUAL(in_child(write_42), 0);
    EXPECT(keeps_returning(runnable, 42));
    CHECK(madvise(runnable, PAGE, MADV_DONTNEED) == 0);
    EXPECT(keeps_returning(runnable, 42));
    CHECK((munmap(runnable - PAGE, 2 * PAGE) | munmap(writable, PAGE) | munmap(third, PAGE) | close(fd)) ==
          0);
}

/* As PHP does, whose workers compile for each other. */
static void written_by_a_living_child(void)
{
    int go[2] = {0}, done[2] = {0};
    char byte;
    uint8_t *code = view(-1, DATA, 0);
    write_code(code, 1);
    CHECK(mprotect(code, PAGE, CODE) == 0 && pipe(go) == 0 && pipe(done) == 0);
    EXPECT(keeps_returning(code, 1));
    const pid_t child = fork();
    if (child == 0) {
        CHECK(read(go[0], &byte, 1) == 1 && mprotect(code, PAGE, DATA) == 0);
        write_code(code, 2);
        CHECK(write(done[1], "", 1) == 1 && read(go[0], &byte, 1) == 1);
        finish();
    }
    EXPECT(keeps_returning(code, 1));
    CHECK(write(go[1], "", 1) == 1 && read(done[0], &byte, 1) == 1);
    EXPECT(keeps_returning(code, 2));
    CHECK(write(go[1], "", 1) == 1 && wait_status(child) == 0);
    CHECK((munmap(code, 2 * PAGE) | close(go[0]) | close(go[1]) | close(done[0]) | close(done[1])) == 0);
}

static void writable_and_executable(void)
{
    uint8_t *code = view(-1, DATA | CODE, 0);
    for (uint8_t i = 0; i < 3; i++) {
        write_code(code, i);
        EXPECT(keeps_returning(code, i));
    }
    /* movb $9, 1(%rip) changes the operand of the instruction that follows. */
    memcpy(code, (uint8_t[]){0xc6, 0x05, 1, 0, 0, 0, 9}, 7);
    write_code(code + 7, 0);
    EXPECT(keeps_returning(code, 9));
    CHECK(munmap(code, 2 * PAGE) == 0);
}

static void written_by_a_call(void)
{
    const int fd = sized(open("code", O_RDWR | O_CREAT, 0600));
    uint8_t *code = view(fd, CODE, 0);
    for (uint8_t i = 0, bytes[6]; i < 2; i++) {
        write_code(bytes, i);
        CHECK(pwrite(fd, bytes, sizeof bytes, 0) == sizeof bytes);
        EXPECT(keeps_returning(code, i));
    }
    CHECK((munmap(code, 2 * PAGE) | close(fd)) == 0);
}

static void run_it(void)
{
    run(runnable);
}

static void write_it(void)
{
    *(volatile uint8_t *)runnable = 0;
}

static void segment(void)
{
    const int id = shmget(IPC_PRIVATE, PAGE, 0700);
    writable = shmat(id, NULL, 0);
    runnable = shmat(id, NULL, SHM_EXEC | SHM_RDONLY);
    CHECK(shmctl(id, IPC_RMID, NULL) == 0 && writable != MAP_FAILED && runnable != MAP_FAILED);
    for (uint8_t i = 0; i < 2; i++) {
        write_code(writable, i);
        EXPECT(keeps_returning(runnable, i));
    }
    EXPECT_EQUAL(WTERMSIG(in_child(write_it)), SIGSEGV);
    CHECK(mprotect(runnable, PAGE, PROT_READ) == 0);
    EXPECT_EQUAL(WTERMSIG(in_child(run_it)), SIGSEGV);
    CHECK((shmdt(writable) | shmdt(runnable)) == 0);
}

static void populated(void)
{
    unsigned char resident = 0;
    void *page = mmap(NULL, PAGE, CODE, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    EXPECT(mincore(page, PAGE, &resident) == 0 && resident == 1 && munmap(page, PAGE) == 0);
}

static bool takes_a_read(uint8_t *page)
{
    const int fd = open("/dev/zero", O_RDONLY);
    const bool taken = read(fd, page + PAGE / 2, 1) == 1;
    CHECK(close(fd) == 0);
    return taken;
}

/* Memory that has stopped being code is like any other. */
static void used_again_as_data(void)
{
    const int fd = sized(memfd_create("code", 0));
    writable = view(fd, DATA, PAGE);
    write_code(writable, 1);
    runnable = view(fd, CODE, PAGE);
    EXPECT(keeps_returning(runnable, 1));
    CHECK(mprotect(runnable, PAGE, PROT_NONE) == 0);
    EXPECT(takes_a_read(writable));

    /* No copy can be made of a page that spells WRPKRU. */
    for (size_t i = 0; i < 3; i++)
        ((volatile uint8_t *)writable)[6 + i] = (const volatile uint8_t[]){0x0f, 0x01, 0xef}[i];
    CHECK(mprotect(runnable, PAGE, CODE) == 0);
    EXPECT(keeps_returning(runnable, 1));
    CHECK(munmap(runnable, PAGE) == 0);
    EXPECT(takes_a_read(writable));
    CHECK((munmap(writable, PAGE) | close(fd)) == 0);
}

/* A shrinking mremap may span several mappings, and leaves each as it was. */
static void shrunk_together(void)
{
    const int fd = sized(memfd_create("code", 0));
    for (int first = 0; first < 2; first++) {
        uint8_t *pages = map_pages(3, DATA);
        writable = mmap(pages + first * PAGE, PAGE, DATA, MAP_SHARED | MAP_FIXED, fd, 0);
        runnable = mmap(pages + (1 - first) * PAGE, PAGE, CODE, MAP_SHARED | MAP_FIXED, fd, 0);
        CHECK(writable != MAP_FAILED && runnable != MAP_FAILED);
        CHECK(mremap(pages, 3 * PAGE, 2 * PAGE, 0) == pages);
        for (uint8_t i = 1; i < 3; i++) {
            write_code(writable, i);
            EXPECT(keeps_returning(runnable, i));
        }
        CHECK(munmap(pages, 2 * PAGE) == 0);
    }
    CHECK(close(fd) == 0);
}

void behaviour(void)
{
    populated();
    two_views();
    written_by_a_living_child();
    writable_and_executable();
    written_by_a_call();
    segment();
    used_again_as_data();
    shrunk_together();
}
