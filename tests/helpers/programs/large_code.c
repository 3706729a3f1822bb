/* Prints the kilobytes of files that it has in memory. Nearly all of its 16 MiB of code never runs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__asm__(".text\n"
        ".cfi_startproc\n"
        ".byte 0xe8, 0x0f, 0x01, 0xef, 0x00\n" /* needs a remedy that depends on the address */
        ".cfi_endproc\n"
        ".fill 16 << 20, 1, 0xcc\n");

int main(void)
{
    char line[256];
    long total = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status != NULL && fgets(line, sizeof line, status) != NULL)
        if (strstr(line, "RssFile:") == line ||
            strstr(line, "RssShmem:") == line) /* the latter for a tmpfs */
            total += strtol(strchr(line, ':') + 1, NULL, 10);
    return printf("%ld\n", total) < 0;
}
