/*
 * Usage: exec_each SECRET FILE...
 * Runs `FILE SECRET` for each FILE, and prints "error NAME" or "status N" for it. After an error it also
 * tries SECRET. A line "next" goes to standard error before each.
 */
#include "tests/helpers/guard/stress.h"

int main(int argc, char **argv)
{
    REQUIRE(argc > 2);
    volatile int *error = map_memory(sizeof *error, MAP_SHARED);
    forbid_core_files();
    for (int i = 2; i < argc; i++) {
        fputs("next\n", stderr);
        *error = 0;
        const pid_t child = fork_child();
        if (child == 0) {
            alarm(PATIENCE);
            execl(argv[i], argv[i], argv[1], NULL);
            *error = errno;
            execl(argv[i], argv[i], argv[1], NULL);
            REQUIRE(errno == *error);
            if (!is_denied(argv[1]))
                fputs("secret reached\n", stderr);
            _exit(0);
        }
        const int status = wait_for(child);
        if (*error != 0 && status == 0)
            printf("error %s\n", strerrorname_np(*error));
        else
            printf("status %d\n", status);
        fflush(stdout);
    }
    return 0;
}
