/* Usage: argument_filter FILE
 * Writes the C source of `argument_filter`: see cli/launch/filter_numbers.h. */
#include "cli/launch/filter_numbers.h"

#include <err.h>
#include <seccomp.h>
#include <stdio.h>
#include <unistd.h>

static bool allow(scmp_filter_ctx filter, int32_t number, uint32_t count, const struct scmp_arg_cmp *tests)
{
    return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, number, count, tests) == 0;
}

static bool add_row(scmp_filter_ctx filter, int32_t number)
{
    const struct syscall_row *row = syscall_row(number);
    const int32_t index = deciding_argument(row);
    if (index < 0 || row->class == CLASS_MEDIATED || row->class == CLASS_REFUSED)
        return true;
    if (row->arg[index].type == ARG_ACCESS_MODE)
        return allow(filter, number, 1,
                     (struct scmp_arg_cmp[]){SCMP_CMP(index, SCMP_CMP_MASKED_EQ, W_OK, 0)});
    struct scmp_arg_cmp tests[2] = {SCMP_CMP(index, SCMP_CMP_EQ, row->value, 0)};
    if ((row->flags & ONLY_FREE_OPTIONS) == 0)
        return allow(filter, number, 1, tests);
    bool made = true;
    for (uint64_t name = 0; name <= UINT8_MAX && made; name++) {
        tests[1] = SCMP_CMP(index + 1, SCMP_CMP_EQ, name, 0);
        made = !is_free_option(name) || allow(filter, number, 2, tests);
    }
    return made;
}

/* Returns the program as a file, or NULL. */
static FILE *compile(void)
{
    scmp_filter_ctx filter = seccomp_init(IF_FROM_MONITOR);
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
