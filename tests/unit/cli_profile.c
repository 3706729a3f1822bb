/* Includes, names of profiles and variables. */
#include "cli_fixture.h"

#include "cli/profile/environment.h"
#include "cli/profile/source.h"

static const char *try_set(const char *profile, const char *name, const char *value)
{
    return try_profile(profile, &(struct entry){ENTRY_VARIABLE, name, value, .origin.name = "--set"});
}

TEST(every_shipped_profile_loads)
{
    assert_non_null(shipped_profiles[0].name);
    for (const struct shipped_profile *shipped = shipped_profiles; shipped->name != NULL; shipped++)
        assert_string_equal(try_profile(shipped->name, NULL), "");
}

TEST(includes_add_up_and_the_including_profile_overrides)
{
    write_file(
        "sub/a.yaml",
        "include: b.yaml\nsignal_outside: true\nlandlock: false\nvars: {V: old}\nfiles: {read: '${V}'}");
    write_file("sub/b.yaml", "files: {write: data}\ncapabilities: chown");
    load("signal_outside: false\nvars: {V: new}\ncapabilities: CAP_KILL\ninclude: [sub/a.yaml, sub/b.yaml]");
    assert_false(fixture.profile.signal_outside);
    assert_false(fixture.profile.landlock);
    assert_int_equal(fixture.plan.capabilities, 0x21);
    assert_access("sub/data", RIGHTS_WRITE);
    assert_access("new", RIGHTS_READ);
    assert_access("sub/old", 0);
}

TEST(include_errors)
{
    write_file("a.yaml", "\ninclude: ./p.yaml");
    const char *error = try_text("include: a.yaml");
    assert_contains(error, "a.yaml:2:10: include cycle: p.yaml -> ");
    assert_contains(try_text("include: ./none"), "p.yaml:1:10: cannot read the profile");
    assert_contains(try_text("include: ngnix"), "did you mean 'nginx'?");
}

TEST(a_bare_name_is_never_looked_for_in_the_working_folder)
{
    write_file("base", "broken: 1");
    write_file("base.yaml", "broken: 1");
    write_file("sub/p.yaml", "include: [base, base.yaml]");
    assert_string_equal(try_profile("base", NULL), "");
    assert_string_equal(try_profile("sub/p.yaml", NULL), "");
    assert_string_equal(try_profile("nginx.yaml", NULL), "");
    assert_contains(try_profile("base.yaml", NULL), "unknown key 'broken'");
}

TEST(the_users_profile_comes_first_and_can_build_on_the_shipped_one)
{
    write_file("home/.config/lzbox/profiles/nginx.yaml", "include: nginx\nfiles: {read: ~/site}");
    assert_string_equal(try_profile("nginx", NULL), "");
    assert_access("home/site", RIGHTS_READ);
    assert_access("/etc/nginx", RIGHTS_READ);
}

TEST(a_value_is_literal_text)
{
    load("vars: {A: 'a*[b', B: '${A}/c', C: ~/d}\nfiles: {read: ['${B}/*.txt', '${C}', '${CWD}/e', "
         "'./$${A}']}");
    assert_access("a*[b/c/x.txt", RIGHTS_READ);
    assert_access("aa[b/c/x.txt", 0);
    assert_access("home/d", RIGHTS_READ);
    assert_access("e", RIGHTS_READ);
    assert_access("${A}", RIGHTS_READ);
}

TEST(the_profiles_folder_is_literal_text)
{
    write_file("a[1]*/p.yaml", "files: {read: '*.txt'}");
    assert_string_equal(try_profile("a[1]*/p.yaml", NULL), "");
    assert_access("a[1]*/x.txt", RIGHTS_READ);
    assert_access("a1/x.txt", 0);
}

TEST(set_overrides_and_is_relative_to_the_working_folder)
{
    write_file("sub/p.yaml", "vars: {ROOT: old}\nfiles: {read: '${ROOT}'}");
    assert_string_equal(try_set("sub/p.yaml", "ROOT", "${new}"), "");
    assert_access("${new}", RIGHTS_READ);
    assert_access("sub/old", 0);
    assert_string_equal(try_set("sub/p.yaml", "ROTO", "x"),
                        "--set: the profile has no variable 'ROTO'; did you mean 'ROOT'?");
}

TEST(variable_errors)
{
    assert_contains(try_text("files:\n  read: ${HOEM}/a"), "p.yaml:2:9: unknown variable 'HOEM'");
    assert_contains(fixture.context.error, "did you mean 'HOME'?");
    assert_contains(try_text("files:\n  read: ${A"), "a variable is written ${NAME}");
    assert_contains(try_text("vars: {A: '${B}', B: '${A}'}\nfiles: {read: '${A}'}"), "defined by itself");
    assert_contains(try_text("vars: {A: ''}\nfiles: {write: '${A}/'}"), "which is empty");
    assert_contains(try_text("vars: {a-b: c}"), "cannot name a variable");
    const char *text = "files: {read: '${V40}'}\nvars:\n  V0: x\n";
    for (int i = 0; i < 40; i++)
        text = format(&fixture.context, "%s  V%d: ${V%d}${V%d}\n", text, i + 1, i, i);
    assert_contains(try_text(text), "limit of 65536 bytes");
}

TEST(the_environment_holds_what_is_kept_or_set)
{
    assert_int_equal(setenv("T_A", "a", 1) | setenv("T_B", "b", 1) | setenv("TOKEN", "c", 1), 0);
    load("env: {keep: ['T_*', ABSENT], set: {T_B: '${HOME}', N: 1}}");
    char *const *environment = fixture.plan.environment;
    assert_string_equal(environment_get(environment, "T_A"), "a");
    assert_string_equal(environment_get(environment, "T_B"), at("home"));
    assert_string_equal(environment_get(environment, "N"), "1");
    assert_null(environment[3]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(every_shipped_profile_loads),
        FOLDER_TEST(includes_add_up_and_the_including_profile_overrides),
        FOLDER_TEST(include_errors),
        FOLDER_TEST(a_bare_name_is_never_looked_for_in_the_working_folder),
        FOLDER_TEST(the_users_profile_comes_first_and_can_build_on_the_shipped_one),
        FOLDER_TEST(a_value_is_literal_text),
        FOLDER_TEST(the_profiles_folder_is_literal_text),
        FOLDER_TEST(set_overrides_and_is_relative_to_the_working_folder),
        FOLDER_TEST(variable_errors),
        FOLDER_TEST(the_environment_holds_what_is_kept_or_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
