/* Usage: stale_code. Leaves a page of its own code out of a child, which puts generated code there and calls
 * it. The page holds the bytes of WRPKRU, so the monitor runs it from copies. Exits 0 if that code has run.
 */
#include "runtime/page.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

__asm__(".pushsection .text\n.balign 4096\nlone_page: mov $0xef010f, %eax\nret\n.balign 4096\n.popsection");
extern char lone_page[];

enum { REFUSED = 2, GENERATED = 42 };

int main(int argc, char **argv)
{
    static const char code[] = {(char)0xb8, GENERATED, 0, 0, 0, (char)0xc3};
    const int protection =
        PROT_READ | PROT_WRITE | (argc > 1 && strcmp(argv[1], "native") == 0 ? PROT_EXEC : 0);
    if (madvise(lone_page, PAGE, MADV_DONTFORK) != 0)
        return REFUSED;
    if (fork() == 0) {
        void *page =
            mmap(lone_page, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        _exit(page != MAP_FAILED ? ((int (*)(void))(uintptr_t)memcpy(page, code, sizeof code))() : 1);
    }
    int status = 0;
    return wait(&status) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) != GENERATED;
}
