/* Usage: argument_filter FILE
 * Writes the C source of `argument_filter`: see cli/launch/filter_numbers.h. */
#include "cli/launch/filter_numbers.h"

#include <err.h>
#include <seccomp.h>
#include <stdio.h>
#include <unistd.h>

static bool add_row(scmp_filter_ctx filter, int32_t number)
{
    const struct syscall_row *row = syscall_row(number);
    const int32_t index = deciding_argument(row);
    if (index < 0 || row->class == CLASS_MEDIATED || row->class == CLASS_REFUSED)
        return true;
    const bool is_mode = row->arg[index].type == ARG_ACCESS_MODE;
    const struct scmp_arg_cmp in_place =
        is_mode ? SCMP_CMP(index, SCMP_CMP_MASKED_EQ, W_OK, 0) : SCMP_CMP(index, SCMP_CMP_EQ, row->value, 0);
    const struct scmp_arg_cmp mediated = is_mode ? SCMP_CMP(index, SCMP_CMP_MASKED_EQ, W_OK, W_OK)
                                                 : SCMP_CMP(index, SCMP_CMP_NE, row->value, 0);
    return seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 1, in_place) == 0 &&
           seccomp_rule_add(filter, IF_FROM_MONITOR, number, 1, mediated) == 0;
}

/* Returns the program as a file, or NULL. */
static FILE *compile(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_TRAP);
    FILE *program = tmpfile();
    bool made = filter != NULL && program != NULL &&
                seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_TRAP) == 0;
    for (int32_t number = 0; number < SYSCALL_LIMIT && made; number++)
        made = add_row(filter, number);
    made = made && seccomp_export_bpf(filter, fileno(program)) == 0 && fseek(program, 0, SEEK_SET) == 0;
    seccomp_release(filter);
    return made ? program : NULL;
}

int main(int argc, char **argv)
{
    FILE *program = compile();
    FILE *file = argc == 2 && program != NULL ? fopen(argv[1], "w") : NULL;
    if (file == NULL)
        errx(1, "cannot make or write the filter");
    size_t length = 0;
    fputs("#include \"cli/launch/filter_numbers.h\"\n\nconst struct sock_filter argument_filter[] = {\n",
          file);
    for (struct sock_filter step; fread(&step, sizeof step, 1, program) == 1; length++)
        fprintf(file, "    {%#x, %u, %u, %#x},\n", step.code, step.jt, step.jf, step.k);
    fprintf(file, "};\nconst size_t argument_filter_length = %zu;\n", length);
    return fclose(file) != 0;
}
