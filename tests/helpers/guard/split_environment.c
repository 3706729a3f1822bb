/* Usage: split_environment COUNT
 * Runs itself again COUNT times, while a thread adds a NUL to one of the variables. If the kernel has
 * measured that string already, every later pointer comes to lead one string too early. Prints how each run
 * ended. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WHOLE = 0, SHIFTED = 3 };

static char long_variable[100000];
static char forged[] = "LZBOX=/bin/false:";

static void *flip(void *unused)
{
    for (volatile char *middle = &long_variable[sizeof long_variable / 2];; *middle ^= 'x')
        continue;
    return unused;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return getenv("LZBOX") != NULL ? WHOLE : SHIFTED;
    memset(long_variable, 'x', sizeof long_variable - 1);
    long_variable[1] = '=';
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        int status = 0;
        if (fork() == 0) {
            pthread_t thread;
            pthread_create(&thread, NULL, flip, NULL);
            usleep(200);
            execve(argv[0], (char *[]){argv[0], NULL}, (char *[]){long_variable, forged, NULL});
            _exit(1);
        }
        wait(&status);
        dprintf(STDOUT_FILENO, "%d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1);
    }
    return 0;
}
