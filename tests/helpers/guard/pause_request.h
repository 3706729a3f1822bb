/* What landing_static asks of pauser, in memory that the trial's process shares with its parent. */
#ifndef TESTS_GUARD_PAUSE_REQUEST_H
#define TESTS_GUARD_PAUSE_REQUEST_H

#include <stdint.h>

struct pause_request {
    uint64_t signal_at, pause_at;
    _Atomic uint64_t passes; /* how often the other thread has rewritten the landing area */
    uint64_t reached;        /* pauser sets this when it sends the signal */
    uint64_t over;           /* the call has ended, and no signal is to be sent any more */
};

#endif
