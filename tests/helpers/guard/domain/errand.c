/* A domain that makes any system call that it is asked to. */
#include <lzbox/domain_library.h>

long errand(long number, long a, long b, long c);

long errand(long number, long a, long b, long c)
{
    return lz_domain_syscall(number, a, b, c, 0, 0, 0);
}
