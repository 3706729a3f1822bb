/* bench-http-client PATH SIZE TURNS DESCRIPTOR...
 *
 * In each turn, asks for PATH on every connection and then reads every answer, which must be a 200 with SIZE
 * bytes. The connections are inherited, so that the server's time holds no accept. It is written in C because
 * an interpreter on the server's core would evict the server's caches and hide what a sandbox adds. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char buffer[128 * 1024];

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static size_t receive(int connection, size_t offset)
{
    ssize_t count = read(connection, buffer + offset, sizeof buffer - offset);
    if (count < 0)
        err(1, "read");
    if (count == 0)
        errx(1, "the answer ended early");
    return (size_t)count;
}

static void read_answer(int connection, size_t size)
{
    static const char success[] = "HTTP/1.1 200 ";
    static const char blank_line[] = "\r\n\r\n";

    size_t filled = 0;
    const char *header_end = NULL;
    while (!header_end) {
        filled += receive(connection, filled);
        header_end = memmem(buffer, filled, blank_line, strlen(blank_line));
    }
    if (strncmp(buffer, success, strlen(success)) != 0)
        errx(1, "the server answered %.*s", (int)strcspn(buffer, "\r"), buffer);

    size_t body = filled - (size_t)(header_end - buffer) - strlen(blank_line);
    while (body < size)
        body += receive(connection, 0);
    if (body != size)
        errx(1, "got %zu bytes instead of %zu", body, size);
}

int main(int argc, char **argv)
{
    enum { FIRST_DESCRIPTOR = 4 };
    if (argc <= FIRST_DESCRIPTOR)
        errx(2, "usage: bench-http-client PATH SIZE TURNS DESCRIPTOR...");

    char request[256];
    int length = snprintf(request, sizeof request, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", argv[1]);
    if (length < 0 || (size_t)length >= sizeof request)
        errx(2, "the path is too long");

    for (int turns = number(argv[3]); turns > 0; turns--) {
        for (int i = FIRST_DESCRIPTOR; i < argc; i++)
            if (write(number(argv[i]), request, (size_t)length) != length)
                err(1, "write");
        for (int i = FIRST_DESCRIPTOR; i < argc; i++)
            read_answer(number(argv[i]), (size_t)number(argv[2]));
    }
    return 0;
}
