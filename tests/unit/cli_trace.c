/* A thread that has ended keeps the results of its last calls, which are still in the ring. */
#include "cli/supervisor/trace.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

enum { FIRST = 5000001, SECOND, THIRD }; /* above every pid_max, so they count as dead */

static void take(struct trace *trace, int32_t tid, enum trace_kind kind, int64_t result)
{
    const uint32_t value = kind == TRACE_THREAD_EXITED ? 0 : SYS_getppid;
    trace_take(trace, &(struct trace_record){
                          .kind = kind, .pid = FIRST, .tid = tid, .value = value, .result = result});
}

static void an_exit_ends_no_call_of_another_thread(void **state)
{
    (void)state;
    static struct context context; /* a trace lasts as long as its process */
    char text[256] = "";
    const int file = memfd_create("trace", 0);
    struct trace *trace = trace_open(&context, file, true, false);
    take(trace, SECOND, TRACE_ENTERED, 0);
    take(trace, THIRD, TRACE_ENTERED, 0);
    trace_find_dead(trace);
    take(trace, FIRST, TRACE_THREAD_EXITED, 0);
    take(trace, SECOND, TRACE_LEFT, 7);
    trace_end_dead(trace);
    trace_flush(trace);
    assert_true(pread(file, text, sizeof text - 1, 0) > 0);
    assert_string_equal(text,
                        "5000001 +++ exited with 0 +++\n5000002 getppid() = 7\n5000003 getppid() = ?\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_exit_ends_no_call_of_another_thread)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
