/* bench-redis-client REQUEST ANSWER TURNS DESCRIPTOR...
 *
 * In each turn, sends REQUEST on every inherited connection and then reads every answer, which must start
 * with ANSWER and end with that line. It is in C for the same reason as bench-http-client. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static void read_answer(int connection, const char *expected)
{
    char buffer[256];
    const size_t length = strlen(expected);
    size_t filled = 0;
    do {
        ssize_t count = read(connection, buffer + filled, sizeof buffer - filled);
        if (count < 0)
            err(1, "read");
        if (count == 0)
            errx(1, "the answer ended early");
        filled += (size_t)count;
        if (memcmp(buffer, expected, filled < length ? filled : length) != 0)
            errx(1, "the server answered %.*s", (int)filled, buffer);
    } while (filled <= length || buffer[filled - 1] != '\n');
}

int main(int argc, char **argv)
{
    enum { FIRST_DESCRIPTOR = 4 };
    if (argc <= FIRST_DESCRIPTOR)
        errx(2, "usage: bench-redis-client REQUEST ANSWER TURNS DESCRIPTOR...");

    const size_t length = strlen(argv[1]);
    for (int turns = number(argv[3]); turns > 0; turns--) {
        for (int i = FIRST_DESCRIPTOR; i < argc; i++)
            if (write(number(argv[i]), argv[1], length) != (ssize_t)length)
                err(1, "write");
        for (int i = FIRST_DESCRIPTOR; i < argc; i++)
            read_answer(number(argv[i]), argv[2]);
    }
    return 0;
}
