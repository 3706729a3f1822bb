/* The domain that bench-crossing calls. */
#include <lzbox/domain_library.h>
#include <sys/syscall.h>

long successor(long number);
long with_syscall(long number);

long successor(long number)
{
    return number + 1;
}

long with_syscall(long number)
{
    return number + (lz_domain_syscall(SYS_getppid, 0, 0, 0, 0, 0, 0) > 0);
}
