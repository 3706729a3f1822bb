/* Usage: count_stops COMMAND... Prints how often the command enters or leaves a system call, or gets a
 * signal. */
#include "tests/helpers/guard/stress.h"

#include <sys/ptrace.h>

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    const pid_t child = fork_child();
    if (child == 0) {
        REQUIRE(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
        execv(argv[1], argv + 1);
        return 127;
    }
    long stops = 0;
    int status = 0;
    for (; WIFSTOPPED(status = wait_for(child)); stops++)
        REQUIRE(ptrace(PTRACE_SYSCALL, child, NULL, WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status)) == 0);
    printf("stops=%ld\n", stops);
    return status != 0;
}
