/* The process that the caller started, while reports are written. It stands in for the program: it passes
 * signals on to the supervisor, and stops and ends as the supervisor says that the program did. */
#ifndef LZBOX_CLI_SUPERVISOR_RELAY_H
#define LZBOX_CLI_SUPERVISOR_RELAY_H

#include <stdbool.h>
#include <sys/types.h>

/* The two messages on the channel between them. */
struct relayed_signal {
    int number, code;
    pid_t sender;
};

struct program_news {
    int status;           /* as from waitpid */
    bool supervisor_ends; /* no daemon remains */
};

/* All signals must be blocked. `child` is the supervisor or its guardian. The first message on the channel is
 * the supervisor's pid. */
_Noreturn void relay(int channel, pid_t child);

#endif
