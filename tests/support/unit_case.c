/* Lets `scripts/test unit/NAME:CASE` run one case. Debian 12's cmocka takes no filter from outside. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

__attribute__((constructor)) static void choose_case(void)
{
    const char *name = getenv("LZBOX_TEST_CASE");
    if (name && *name)
        cmocka_set_test_filter(name);
}
