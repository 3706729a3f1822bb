/* A small server on its standard input, which the tests build in several versions. For each line it writes a
 * file and answers. A version with FLAW does that to the line "flaw". */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef FLAW
#define FLAW (void)0
#endif

static uint32_t answer(const char *line, uint32_t count)
{
    if (strcmp(line, "flaw\n") == 0) {
        FLAW;
    }
    return count;
}

/* The mapping shows whether a follower's stores reach the file. */
static void count_in_file(void)
{
    const int fd = open("count", O_RDWR | O_CREAT | O_APPEND, 0644);
    if (write(fd, "0", 1) != 1)
        exit(1);
    char *first = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    ++*first;
    munmap(first, 1);
    close(fd);
}

static void flood(void)
{
    static char block[1 << 20];
    const int fd = open("/dev/null", O_WRONLY);
    for (uint32_t i = 0; i < 80 && write(fd, block, sizeof block) > 0; i++)
        continue;
}

int main(void)
{
    char line[64];
    uint32_t *count = calloc(1, sizeof *count);
    const int events = epoll_create1(0);
    struct epoll_event event = {EPOLLIN, {.ptr = count}};
    epoll_ctl(events, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    setvbuf(stdin, NULL, _IONBF, 0);
    while (epoll_wait(events, &event, 1, -1) == 1 && fgets(line, sizeof line, stdin) != NULL) {
        const uint32_t number = ++*(uint32_t *)event.data.ptr;
        count_in_file();
        if (strcmp(line, "flood\n") == 0)
            flood();
        if (strcmp(line, "child\n") == 0 && fork() == 0)
            _exit((int)answer("flaw\n", 0));
        wait(NULL);
        printf("answer %u at %ld\n", answer(line, number), time(NULL));
        fflush(stdout);
    }
    free(count);
    return 3;
}
