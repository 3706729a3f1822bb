/* Usage: hot_calls libc|generated|writable COUNT
 * Calls close COUNT times: through libc, or through code that it writes and then makes read-only, or not. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096 };

typedef int closer(int fd);

static int through_libc(int fd)
{
    return close(fd) == 0 ? 0 : -errno;
}

static closer *generate(int protection)
{
    static const unsigned char code[] = {0xb8, 3, 0, 0, 0, 0x0f, 0x05, 0xc3}; /* mov $3, %eax; syscall; ret */
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return NULL;
    memset(page, 0xcc, PAGE); /* int3, as JITs pad their code */
    memcpy(page, code, sizeof code);
    return mprotect(page, PAGE, PROT_READ | PROT_EXEC | protection) == 0 ? (closer *)page : NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    closer *call = through_libc;
    if (strcmp(argv[1], "libc") != 0)
        call = generate(strcmp(argv[1], "writable") == 0 ? PROT_WRITE : 0);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
        if (call == NULL || call(-1) != -EBADF)
            return 1;
    return 0;
}
