#include "cli/launch/image_file.h"

#include "runtime/page.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LINK_TEXT "/memfd:lzbox (deleted)"

#define MEMFD_EXEC 0x10U /* MFD_EXEC, since Linux 6.3 */

int image_file_create(void)
{
    const int fd = memfd_create("lzbox", MFD_CLOEXEC | MFD_ALLOW_SEALING | MEMFD_EXEC);
    return fd < 0 && errno == EINVAL ? memfd_create("lzbox", MFD_CLOEXEC | MFD_ALLOW_SEALING) : fd;
}

bool image_file_describe(int fd, const char *text)
{
    const off_t end = lseek(fd, 0, SEEK_END);
    const size_t length = strnlen(text, PAGE - 1);
    return end >= 0 && pwrite(fd, text, length, (off_t)page_up((uint64_t)end)) == (ssize_t)length;
}

const char *image_file_description(struct context *context, const char *link)
{
    char name[sizeof LINK_TEXT + 1] = "";
    if (readlink(link, name, sizeof name - 1) < 0)
        return NULL;
    errno = ENOEXEC;
    const int fd = strcmp(name, LINK_TEXT) == 0 ? open(link, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    char *text = allocate(context, PAGE);
    const ssize_t count = pread(fd, text, PAGE - 1, (off_t)page_down((uint64_t)lseek(fd, 0, SEEK_END)));
    close(fd);
    errno = ENOEXEC;
    return count > 0 ? text : NULL;
}
