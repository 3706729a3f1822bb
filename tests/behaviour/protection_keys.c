/* A program that would like protection keys copes with getting none; glibc's pkey_set holds a WRPKRU. */
#include "tests/behaviour/support/behaviour.h"

#include <cpuid.h>

static bool cpu_has_keys(void)
{
    unsigned eax, ebx, ecx = 0, edx;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && ecx & bit_OSPKE;
}

void behaviour(void)
{
    int key = pkey_alloc(0, 0);
    if (key >= 0)
        EXPECT_OK(pkey_free(key));
    else
        EXPECT(errno == ENOSPC || !cpu_has_keys());

    char *page = map_pages(1, PROT_NONE);
    EXPECT_OK(syscall(SYS_pkey_mprotect, page, PAGE, PROT_READ | PROT_WRITE, -1));
    if (cpu_has_keys()) {
        EXPECT_OK(pkey_set(0, 0));
        EXPECT_EQUAL(pkey_get(0), 0);
    }
    *(volatile char *)page = 1;
    EXPECT_OK(munmap(page, PAGE));
}
