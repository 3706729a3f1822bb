/* The monitor scans and decodes new code with vector instructions; the caller's registers must not show it.
 */
#include "tests/behaviour/support/machine.h"

SITE(mprotect_site, "", "mov $10, %eax");

void behaviour(void)
{
    char *code = map_pages(4, PROT_READ | PROT_WRITE);
    memset(code, 0x90, 4L * PAGE);

    struct machine start = machine_pattern();
    start.registers[RDI] = (uintptr_t)code;
    start.registers[RSI] = 4L * PAGE;
    start.registers[RDX] = PROT_READ | PROT_EXEC;
    expect_clean_call(&mprotect_site, &start, 0);
    CHECK(munmap(code, 4L * PAGE) == 0);
}
