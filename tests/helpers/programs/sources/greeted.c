/* For each line of input, which is a host name, prints the greeting at its port 8080, or "failed". */
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    for (char host[256]; scanf("%255s", host) == 1; fflush(stdout)) {
        struct addrinfo *found = NULL;
        char greeting[64] = "failed\n";
        const int fd = socket(AF_INET, SOCK_STREAM, 0);
        if (getaddrinfo(host, "8080", &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) == 0 &&
            connect(fd, found->ai_addr, found->ai_addrlen) == 0 &&
            read(fd, greeting, sizeof greeting - 1) < 0)
            return 1;
        fputs(greeting, stdout);
        close(fd);
    }
    return 0;
}
