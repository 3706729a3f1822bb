/* Holds a banned sequence for each remedy, says "ready", and waits for the end of its input. Never runs them.
 */
#include <stdio.h>

__asm__(".text\n.balign 4096\n"
        ".cfi_startproc\n"
        ".byte 0x48, 0x8d, 0x05, 0x0f, 0x01, 0xef, 0xc3\n" /* inside a displacement */
        ".byte 0xe8, 0x0f, 0x01, 0xef, 0xc3\n"             /* inside a branch */
        ".balign 4096, 0x90\n"
        ".fill 4093, 1, 0x90\n"
        ".byte 0xc1, 0xc7, 0x0f, 0x01, 0xef, 0xc3\n" /* across two instructions, and two pages */
        ".cfi_endproc\n.balign 4096\n"
        ".fill 8191, 1, 0x90\n"
        ".byte 0xf3, 0x48, 0x0f, 0xae, 0xd8\n" /* in no function, and across two pages */
        ".balign 4096, 0x90\n"
        ".fill 8192, 1, 0x90\n"
        ".ascii \"room for more\"\n"
        ".balign 4096, 0x90\n"
        ".fill 4096, 1, 0x90\n");

int main(void)
{
    puts("ready");
    return fflush(stdout) != 0 || getchar() != EOF;
}
