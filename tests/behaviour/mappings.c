/* mmap, mprotect, mremap, madvise and munmap on the program's own data. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/shm.h>

enum { READ_WRITE = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

static void anonymous(void)
{
    char *pages = map_pages(4, READ_WRITE);
    memset(pages, 1, 4L * PAGE);
    EXPECT_EQUAL(mmap(pages, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0), pages);
    EXPECT_OK(madvise(pages + PAGE, PAGE, MADV_DONTNEED));
    EXPECT(pages[0] == 0 && pages[PAGE] == 0 && pages[2L * PAGE] == 1);
    EXPECT_ERROR(mmap(pages, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0), EEXIST);

    EXPECT_OK(mprotect(pages, 1, PROT_READ));
    EXPECT_ERROR(syscall(SYS_getcwd, pages, PAGE), EFAULT);
    EXPECT_OK(munmap(pages + PAGE, PAGE));
    EXPECT_ERROR(mprotect(pages, 3L * PAGE, PROT_READ), ENOMEM);
    EXPECT_OK(munmap(pages, 4L * PAGE));
}

static void moved(void)
{
    char *pages = map_pages(2, READ_WRITE), *target = map_pages(1, PROT_NONE);
    pages[0] = 7;
    EXPECT_ERROR(mremap(pages, PAGE, 2L * PAGE, 0), ENOMEM);
    pages = mremap(pages, 2L * PAGE, 1000L * PAGE, MREMAP_MAYMOVE);
    CHECK(pages != MAP_FAILED);
    EXPECT(pages[0] == 7 && pages[999L * PAGE] == 0);
    EXPECT_EQUAL(mremap(pages, 1000L * PAGE, PAGE, 0), pages);
    CHECK(mremap(pages, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target);
    EXPECT_EQUAL(target[0], 7);
    EXPECT_ERROR(mremap(pages, PAGE, PAGE, 0), EFAULT);
    EXPECT_OK(munmap(target, PAGE));
}

static void of_a_file(void)
{
    write_file("file", "text", 0600);
    int fd = open("file", O_RDWR), read_only = open("file", O_RDONLY);
    char *shared = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, fd, 0);
    char *private = mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE, read_only, 0);
    CHECK(shared != MAP_FAILED && private != MAP_FAILED);
    shared[0] = 'n';
    private[1] = 'a';
    EXPECT(file_holds("file", "next") && strcmp(private, "naxt") == 0);
    EXPECT_ERROR(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, read_only, 0), EACCES);
    EXPECT_ERROR(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 1), EINVAL);
    CHECK(munmap(shared, PAGE) == 0 && munmap(private, PAGE) == 0 && close(fd) == 0 && close(read_only) == 0);
}

static void system_v(void)
{
    int id = shmget(IPC_PRIVATE, PAGE, 0600);
    char *first = shmat(id, NULL, 0), *second = shmat(id, NULL, SHM_RDONLY);
    EXPECT_OK(shmctl(id, IPC_RMID, NULL));
    CHECK(first != MAP_FAILED && second != MAP_FAILED);
    *(volatile char *)first = 9;
    EXPECT_EQUAL(*(volatile char *)second, 9);
    EXPECT(shmdt(first) == 0 && shmdt(second) == 0);
}

static void refused(void)
{
    char *page = map_pages(1, PROT_READ);
    EXPECT_ERROR(mmap(NULL, 0, PROT_READ, ANONYMOUS, -1, 0), EINVAL);
    EXPECT_ERROR(mmap(NULL, 1UL << 60, PROT_READ, ANONYMOUS, -1, 0), ENOMEM);
    EXPECT_ERROR(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, -1, 0), EBADF);
    EXPECT_ERROR(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, -1, 0), EBADF);
    EXPECT_ERROR(mmap(page + 1, PAGE, PROT_READ, ANONYMOUS | MAP_FIXED, -1, 0), EINVAL);
    EXPECT_ERROR(mprotect(page + 1, PAGE, PROT_READ), EINVAL);
    EXPECT_ERROR(mprotect(page + 1, PAGE, PROT_READ | PROT_EXEC), EINVAL);
    EXPECT_OK(mprotect(page, 0, PROT_READ | PROT_EXEC));
    EXPECT_ERROR(munmap(page + 1, PAGE), EINVAL);
    EXPECT_ERROR(munmap(page, 0), EINVAL);
    CHECK(munmap(page, PAGE) == 0);
    EXPECT_ERROR(mprotect(page, PAGE, PROT_READ | PROT_EXEC), ENOMEM);
}

/* A length that ends within a page replaces all of that page, whatever was there. */
static void odd_length(void)
{
    const int fd = open(this_program, O_RDONLY);
    char *pages = mmap(NULL, 4 * (size_t)PAGE, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(fd >= 0 && pages != MAP_FAILED);
    EXPECT(mmap(pages + PAGE, PAGE + 1, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) == pages + PAGE);
    EXPECT_OK(mprotect(pages, 4 * (size_t)PAGE, PROT_NONE));
    CHECK(munmap(pages, 4 * (size_t)PAGE) == 0 && close(fd) == 0);
}

void behaviour(void)
{
    odd_length();
    anonymous();
    moved();
    of_a_file();
    system_v();
    refused();
}
