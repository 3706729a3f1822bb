/* Usage: tell_secret [WORD...] SECRET. Says on standard error if it can open the file. */
#include "tests/helpers/guard/stress.h"

int main(int argc, char **argv)
{
    if (!is_denied(argv[argc - 1]))
        fputs("secret reached\n", stderr);
    return 0;
}
