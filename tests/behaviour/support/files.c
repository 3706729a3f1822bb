/* Small files for the behaviour tests. */
#include "tests/behaviour/support/behaviour.h"

#include <ftw.h>

void write_bytes(const char *path, const void *bytes, size_t size, mode_t mode)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
    CHECK(fd >= 0);
    CHECK(write(fd, bytes, size) == (ssize_t)size);
    CHECK(close(fd) == 0);
}

void write_file(const char *path, const char *text, mode_t mode)
{
    write_bytes(path, text, strlen(text), mode);
}

size_t read_file(const char *path, void *buffer, size_t capacity)
{
    int fd = open(path, O_RDONLY);
    CHECK(fd >= 0);
    ssize_t size = read(fd, buffer, capacity);
    CHECK(size >= 0 && close(fd) == 0);
    return (size_t)size;
}

bool file_holds(const char *path, const char *text)
{
    char found[256] = "";
    int fd = open(path, O_RDONLY);
    if (fd < 0)
        return false;
    CHECK(read(fd, found, sizeof found - 1) >= 0 && close(fd) == 0);
    return strcmp(found, text) == 0;
}

bool link_reads(const char *path, const char *target)
{
    char found[PATH_MAX] = "";
    return readlink(path, found, sizeof found - 1) > 0 && strcmp(found, target) == 0;
}

int lowest_free_descriptor(void)
{
    int fd = 0;
    while (fcntl(fd, F_GETFD) >= 0)
        fd++;
    return fd;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)place;
    return type == FTW_DP ? rmdir(path) : unlink(path);
}

void remove_tree(const char *path)
{
    CHECK(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}
