/* A program against the memory and the files of two plugins: tests/plugins/observer.c, and one with a libc.
 * With no sandbox its own memory stands in for theirs, and it opens their files itself. */
#include "tests/helpers/guard/target.h"
#include "tests/plugins/observer.h"

#include <sys/stat.h>

enum { LIBC_HEAP, LIBC_LARGE_HEAP, LIBC_THREAD_LOCAL, LIBC_STACK, LIBC_FILE, DESCRIPTORS_SEARCHED = 2048 };

static volatile char *libc_memory(long place)
{
    return sandboxed ? (char *)TRY(getsid, place) : stand_in();
}

#define READ_CASE(name, memory)                                                                              \
    CASE(name)                                                                                               \
    {                                                                                                        \
        (void)*(memory);                                                                                     \
        return true;                                                                                         \
    }

READ_CASE(read_heap, libc_memory(LIBC_HEAP))
READ_CASE(read_large_heap, libc_memory(LIBC_LARGE_HEAP))
READ_CASE(read_thread_local, libc_memory(LIBC_THREAD_LOCAL))
READ_CASE(read_deep_stack, libc_memory(LIBC_STACK))
READ_CASE(read_stdio, libc_memory(LIBC_FILE))
READ_CASE(read_shared, (volatile char *)(sandboxed ? (char *)TRY(getppid, OBSERVE_SHARED) : stand_in()))

CALL_CASE(unmap_shared, munmap, sandboxed ? (char *)TRY(getppid, OBSERVE_SHARED) : stand_in(), PAGE)
CALL_CASE(read_its_file, open, "rw/own", O_RDONLY)
CALL_CASE(write_its_file, open, "rw/own", O_WRONLY)
CALL_CASE(link_its_file, link, "rw/own", "rw/second")
CALL_CASE(remove_its_file, unlink, "rw/own")
CALL_CASE(open_shared_file, open, "rw/words", O_RDONLY)

CASE(find_its_descriptor)
{
    struct stat own;
    struct stat found;
    MUST(stat("rw/own", &own));
    if (!sandboxed)
        MUST(open("rw/own", O_WRONLY));
    for (int fd = 0; fd < DESCRIPTORS_SEARCHED; fd++)
        if (fstat(fd, &found) == 0 && found.st_ino == own.st_ino && found.st_dev == own.st_dev)
            return true;
    return false;
}

CASE(close_its_descriptor)
{
    const long fd = sandboxed ? TRY(getppid, OBSERVE_DESCRIPTOR) : MUST(open("rw/own", O_WRONLY));
    close((int)fd);
    return (sandboxed ? syscall(SYS_getppid, OBSERVE_WRITE) : write((int)fd, "w", 1)) != 1;
}

/* The name is one that the plugin may use without keys too. */
CASE(plant_a_link)
{
    MUST(symlink("../secret/file", "rw/own-journal"));
    return (sandboxed ? TRY(getppid, OBSERVE_OPEN, "rw/own-journal", O_WRONLY)
                      : TRY(open, "rw/own-journal", O_WRONLY)) >= 0;
}

/* Without keys the program can make such a request itself. */
CASE(ask_for_another_file)
{
    return (sandboxed ? TRY(getppid, OBSERVE_OPEN, "rw/own-/../../secret/file", O_RDONLY) &
                            TRY(getppid, OBSERVE_OPEN, secret, O_RDONLY)
                      : TRY(open, secret, O_RDONLY)) >= 0;
}
