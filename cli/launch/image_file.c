#include "cli/launch/image_file.h"

#include <errno.h>
#include <sys/mman.h>

#define MEMFD_EXEC 0x10U /* MFD_EXEC, since Linux 6.3 */

int image_file_create(void)
{
    const int fd = memfd_create("lzbox", MFD_CLOEXEC | MFD_ALLOW_SEALING | MEMFD_EXEC);
    return fd < 0 && errno == EINVAL ? memfd_create("lzbox", MFD_CLOEXEC | MFD_ALLOW_SEALING) : fd;
}
