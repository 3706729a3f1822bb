/* Usage: usual_filter FILE
 * Writes the C source of `usual_filter`: see cli/launch/filter_numbers.h. */
#include "cli/launch/filter_numbers.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    static struct sock_filter program[BPF_MAXINSNS];
    const size_t length = filter_numbers((const bool[SYSCALL_LIMIT]){0}, program, BPF_MAXINSNS);
    FILE *file = argc == 2 && length > 0 ? fopen(argv[1], "w") : NULL;
    if (file == NULL) {
        fputs("usual_filter: cannot make or write the filter\n", stderr);
        return 1;
    }
    fputs("#include \"cli/launch/filter_numbers.h\"\n\nconst struct sock_filter usual_filter[] = {\n", file);
    for (const struct sock_filter *step = program; step < program + length; step++)
        fprintf(file, "    {%#x, %u, %u, %#x},\n", step->code, step->jt, step->jf, step->k);
    fprintf(file, "};\nconst size_t usual_filter_length = %zu;\n", length);
    return fclose(file) != 0;
}
