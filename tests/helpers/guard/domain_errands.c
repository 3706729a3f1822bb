/*
 * Usage: domain_errands [program|DOMAIN read|write|connect|uname TARGET]...
 * Makes each call in the program or in a copy of domain/errand.c, and prints "ok" or the name of its error.
 */
#include "include/lzbox/domain.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

static long call_in(const char *who, long number, long a, long b, long c)
{
    if (strcmp(who, "program") != 0)
        return lz_domain_call(lz_domain_find(who, "errand"), number, a, b, c);
    const long result = syscall(number, a, b, c);
    return result < 0 ? -errno : result;
}

static long run(const char *who, const char *what, const char *target)
{
    if (strcmp(what, "uname") == 0)
        return call_in(who, SYS_uname, (long)&(struct utsname){0}, 0, 0);
    if (strcmp(what, "connect") != 0)
        return call_in(who, SYS_open, (long)target, strcmp(what, "read") == 0 ? O_RDONLY : O_WRONLY, 0);
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)strtol(target, NULL, 10)),
                                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    return call_in(who, SYS_connect, socket(AF_INET, SOCK_STREAM, 0), (long)&address, sizeof address);
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 2 < argc; i += 3) {
        const long result = run(argv[i], argv[i + 1], argv[i + 2]);
        puts(result >= 0 ? "ok" : strerrorname_np((int)-result));
    }
    return 0;
}
