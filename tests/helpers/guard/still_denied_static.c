/* Usage: still_denied_static SECRET. Exits 0 if it can neither open the file nor read it by an inherited
 * descriptor. */
#include "tests/helpers/guard/stress.h"

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    for (int fd = STDERR_FILENO + 1; fd < 16; fd++) {
        char first = 0;
        if (pread(fd, &first, 1, 0) == 1 && first == 'S')
            return 1;
    }
    return !is_denied(argv[1]);
}
