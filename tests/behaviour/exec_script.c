/* A #! line gives its interpreter at most one argument, and interpreters may be scripts themselves. */
#include "tests/behaviour/support/behaviour.h"

void behaviour_child(int argc, char **argv)
{
    char line[256] = "", name[32] = "";
    for (int i = 0; i < argc; i++)
        snprintf(line + strlen(line), sizeof line - strlen(line), "[%s]", argv[i]);
    write_file("arguments", line, 0600);
    read_file("/proc/self/comm", name, sizeof name - 1);
    write_file("name", name, 0600);
    EXPECT(link_reads("/proc/self/exe", getenv("PROGRAM")));
}

static const struct {
    const char *first_line, *arguments;
} scripts[] = {
    {"#!./self child\n", "[./self][child][./script][last]"},
    {"#! \t./self \t child \t\nsecond line\n", "[./self][child][./script][last]"},
    {"#!./self child", "[./self][child][./script][last]"},
    {"#!./inner\n", "[./self][child][./inner][./script][last]"},
    {"#!./inner two  words\n", "[./self][child][./inner][two  words][./script][last]"},
    {"#!middle -x\n", "[./self][child][./inner][-m][middle][-x][./script][last]"},
};

static void run_script(void)
{
    CHECK(setenv("PROGRAM", this_program, true) == 0);
    EXPECT_OK(execl("./script", "dropped", "last", NULL));
}

void behaviour(void)
{
    if (this_round == 0) {
        CHECK(symlink(this_program, "self") == 0);
        write_file("inner", "#!./self child\n", 0755);
        write_file("middle", "#!./inner -m\n", 0755);
    }
    EXPECT_ERROR(execl("missing", "makes the site hot", NULL), ENOENT);

    size_t row = this_round % COUNT(scripts);
    this_case = scripts[row].arguments;
    write_file("script", scripts[row].first_line, 0755);
    EXPECT_EQUAL(in_child(run_script), 0);
    EXPECT(file_holds("arguments", scripts[row].arguments));
    EXPECT(file_holds("name", "script\n"));
}
