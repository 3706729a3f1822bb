/* Calls that wait until they are released, and that SA_RESTART restarts: a free one and mediated ones. */
#ifndef TESTS_BEHAVIOUR_SUPPORT_BLOCKING_H
#define TESTS_BEHAVIOUR_SUPPORT_BLOCKING_H

/* Runs the scenario once for each call. The functions below act on that call. */
void for_each_blocking_call(void (*scenario)(void));
long wait_in_call(void); /* -1 and errno, or success */
void release_call(void); /* safe in a handler, and before the wait has begun */

#endif
