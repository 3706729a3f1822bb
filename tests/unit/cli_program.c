/* The search for PROGRAM, and the rules that it implies. */
#include "cli_fixture.h"

#include "cli/launch/program.h"

static void write_program(const char *path, const char *text)
{
    write_file(path, text);
    assert_int_equal(chmod(path, 0755), 0);
}

static void imply(const char *program)
{
    load("env: {set: {PATH: '${CWD}/bin'}}");
    assert_true(program_add_rules(&fixture.context, program, fixture.plan.environment, &fixture.plan.rules));
    compile_fixture();
}

static const char *real(const char *path)
{
    struct resolved resolved;
    assert_true(path_resolve(&fixture.context, path, NULL, &resolved));
    return resolved.real;
}

static int find(const char *name, const char **path)
{
    return program_find(&fixture.context, name, fixture.plan.environment, path);
}

TEST(the_search_passes_over_what_cannot_be_run)
{
    write_file("a/tool", "");
    write_file("a/data", "");
    write_program("b/tool", "");
    write_program("local", "");
    load("env: {set: {PATH: 'none:a:b:'}}");
    const char *path = NULL;
    assert_int_equal(find("tool", &path), 0);
    assert_string_equal(path, "b/tool");
    assert_int_equal(find("local", &path), 0);
    assert_int_equal(find("data", &path), EXIT_CANNOT_RUN);
    assert_int_equal(find("./a", &path), EXIT_CANNOT_RUN);
    assert_int_equal(find("sh", &path), EXIT_NOT_FOUND);
    assert_int_equal(find("", &path), EXIT_NOT_FOUND);
    load("");
    assert_int_equal(find("sh", &path), 0);
    assert_int_equal(find("local", &path), EXIT_NOT_FOUND);
}

TEST(interpreters_and_their_loader_are_implied)
{
    write_program("outer", "#! inner -x\n");
    write_program("inner", "#!/bin/sh\n");
    make_link("link", "outer");
    imply("./link");
    assert_access("outer", RIGHTS_EXEC);
    assert_access("inner", RIGHTS_EXEC);
    assert_access(real("/bin/sh"), RIGHTS_EXEC);
    assert_access(real("/lib64/ld-linux-x86-64.so.2"), RIGHTS_EXEC);
    assert_access(real("/bin/ls"), 0);
}

TEST(what_env_runs_is_implied)
{
    static const char *const lines[] = {"#!/usr/bin/env tool\n", "#!/usr/bin/env -S -u NAME A=b tool -x",
                                        "#!/usr/bin/env -Stool"};
    write_program("bin/tool", "");
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        write_program("script", lines[i]);
        imply("./script");
        assert_access("bin/tool", RIGHTS_EXEC);
        assert_access(real("/usr/bin/env"), RIGHTS_EXEC);
    }
}

TEST(a_script_cannot_claim_data_or_a_folder)
{
    write_file("folder/data", "");
    write_program("script", "#!folder/data\n");
    imply("./script");
    assert_access("folder/data", 0);
    write_program("script", "#!folder\n");
    imply("./script");
    assert_access("folder", 0);
}

TEST(a_script_that_names_itself_ends)
{
    write_program("script", "#!script\n");
    imply("./script");
    assert_access("script", RIGHTS_EXEC);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(the_search_passes_over_what_cannot_be_run),
        FOLDER_TEST(interpreters_and_their_loader_are_implied),
        FOLDER_TEST(what_env_runs_is_implied),
        FOLDER_TEST(a_script_cannot_claim_data_or_a_folder),
        FOLDER_TEST(a_script_that_names_itself_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
