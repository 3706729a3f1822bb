/* A library that only $ORIGIN leads to. */
#include <dlfcn.h>
#include <stdio.h>

void describe(const void *address);

void describe(const void *address)
{
    Dl_info found;
    if (dladdr(address, &found) != 0)
        printf("%s in %s\n", found.dli_sname, found.dli_fname);
}
