/* What a profile may look like, and what is said about one that is wrong. */
#include "cli_fixture.h"

#include "cli/profile/document.h"

static const char *repeat(const char *start, const char *pattern, size_t count)
{
    text_buffer text = {0};
    append_text(&fixture.context, &text, start, strlen(start));
    for (size_t i = 0; i < count; i++) {
        const char *number = strchr(pattern, '#');
        const char *item = number == NULL ? pattern
                                          : format(&fixture.context, "%.*s%zu%s", (int)(number - pattern),
                                                   pattern, i, number + 1);
        append_text(&fixture.context, &text, item, strlen(item));
    }
    return text.items;
}

TEST(other_forms_mean_the_same)
{
    static const char *const forms[] = {
        "version: 1\nfiles:\n  read:\n    - a\n",
        "\xef\xbb\xbfversion: 1\r\nfiles:\r\n  read:\r\n  - a\r\n",
        "files: \t\r\n  read: \r\n    - a  \r\n  \r\n",
        "files:   \n  read: a   # a comment\n\n",
        "{\"version\": 1, \"files\": {\"read\": [\"a\"]}}",
        "---\nfiles: {read: [./a/, ]}\n...\n",
        "include:\nvars:\nnetwork: {}\nenv: []\ncapabilities: null\nfiles: {read: a}",
        "files:\n  write:\n  deny: []\n  read: a\n",
        "vars: {A: &name a}\nfiles: {list: &list [*name], read: *list}",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        load(forms[i]);
        assert_access("a/file", RIGHTS_READ);
        assert_access("b", 0);
    }
}

TEST(errors_give_place_and_cause)
{
    static const char *const cases[][2] = {
        {"files:\n  raed: a", "p.yaml:2:3: unknown key 'files.raed'; did you mean 'read'?"},
        {"flies:", "p.yaml:1:1: unknown key 'flies'; did you mean 'files'?"},
        {"files:\nread: a", "p.yaml:2:1: unknown key 'read'; it belongs under 'files'"},
        {"files:\n  read: a\n  read: b", "p.yaml:3:3: duplicate key 'read', first given on line 2"},
        {"files:\n\tread: a", "p.yaml:2:1: a tab cannot indent"},
        {"files: [a]", "p.yaml:1:8: files takes a mapping"},
        {"- a", "p.yaml:1:1: a profile takes a mapping"},
        {"files: {read: {a: b}}", "p.yaml:1:15: files.read takes strings, not a mapping"},
        {"files: {read: [[a]]}", "p.yaml:1:16: files.read takes strings, not a list"},
        {"landlock: maybe", "p.yaml:1:11: landlock takes true or false, not 'maybe'"},
        {"landlock:", "landlock takes true or false, not an empty value"},
        {"version:\u00a01", "p.yaml:1:1: a no-break space"},
        {"env: {set: {A: }}", "write \"\" for an empty value"},
        {"version: 2", "p.yaml:1:10: version takes the number 1"},
        {"capabilities: [setiud]", "p.yaml:1:16: unknown capability 'setiud'; did you mean 'setuid'?"},
        {"env: {keep: [A=b]}", "p.yaml:1:14: 'A=b' cannot name an environment variable"},
        {"files: {read: \"a\\0b\"}", "p.yaml:1:15: a value cannot hold a NUL"},
        {"files:\n  read: caf\xe9s", "p.yaml:2:12: incomplete UTF-8"},
        {"files:\n  read: [${A}]", "put quotes around"},
        {"files:\n  deny: **/a", "put quotes around"},
        {"files: {read: &a [*a]}", "unknown alias '*a'"},
        {"files: {read: !a b}", "tags are not supported"},
        {"version: 1\n---\nversion: 1", "p.yaml:3:1: a profile is one YAML document"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(try_text(cases[i][0]), cases[i][1]);
}

/* Each is valid YAML, and would give a deny rule that matches nothing. */
TEST(slips_are_not_read_as_file_names)
{
    static const char *const cases[][2] = {
        {"\n    /a\n    /b", "runs over several lines"},
        {"/a, /b", "put brackets around a list"},
        {"~", "a bare ~ is null"},
        {"[~]", "a bare ~ is null"},
        {"$HOME/.ssh", "written ${NAME}"},
        {"~root/.ssh", "~USER is not supported"},
        {"\n    -/a", "stray space, dash"},
        {"\u201c/a\u201d", "curly quote"},
        {"'/a/*.{key,pem}'", "{a,b} is not supported"},
        {"'**.key'", "** must be a whole component"},
        {"'/a/[b'", "is not closed"},
        {"'/[[:digit:]]'", "[:digit:] are not supported"},
        {"'/*/../a'", "'..' cannot follow a wildcard"},
        {"'/a\\'", "nothing to escape"},
        {"''", "the path is empty"},
        {"|\n    /a\n    /b\n", "line break"},
        {"['/a ']", "ends with a space"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(try_text(format(&fixture.context, "files:\n  deny: %s", cases[i][0])), cases[i][1]);
}

TEST(keys_that_are_not_enforced_are_errors)
{
    assert_contains(try_text("domains: {a: {}}"), "domains.a needs a 'library'");
}

TEST(limits)
{
    assert_contains(try_text(repeat("", "[", 100000)), "p.yaml:1:17: nesting is past the limit of 16");
    assert_contains(try_text(repeat("", "\n\n\n\n\n\n\n\n", DOCUMENT_MAX_SIZE / 8 + 1)), "limit of 4 MiB");
    assert_contains(try_profile("/dev/zero", NULL), "limit of 4 MiB");
    assert_contains(try_text(repeat("vars:\n", "  V#: a\n", 1025)), "limit of 1024 keys");
    assert_contains(try_text(repeat("", "- &a# b\n", 1025)), "limit of 1024 anchors");
    assert_contains(try_text(repeat("- &a [x]\n", "- &a [*a, *a, *a, *a]\n", 30)),
                    "aliases expand the profile past");
    assert_contains(try_text(repeat("include:\n", "- base\n", 257)), "limit of 256 includes");
    assert_contains(try_text(repeat("files:\n  read: ", "/*", 64)), "limit of 63 components");
    assert_contains(try_text(repeat("files:\n  read: ", "/a", 2048)), "limit of 4095 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(other_forms_mean_the_same),
        FOLDER_TEST(errors_give_place_and_cause),
        FOLDER_TEST(slips_are_not_read_as_file_names),
        FOLDER_TEST(keys_that_are_not_enforced_are_errors),
        FOLDER_TEST(limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
