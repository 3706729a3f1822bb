/* Symbolic links in rules. */
#include "cli_fixture.h"

TEST(a_rule_names_the_real_file_even_if_it_is_not_there_yet)
{
    make_folders(at("real/deep"));
    make_link("link", "real/deep");
    make_link("dangling", at("later"));
    load("files: {read: [link/new/file, link/../beside, dangling, 'link/*.txt']}");
    assert_access("real/deep/new/file", RIGHTS_READ);
    assert_access("real/beside", RIGHTS_READ);
    assert_access("beside", 0);
    assert_access("later", RIGHTS_READ);
    assert_access("real/deep/a.txt", RIGHTS_READ);
    assert_access("link/new/file", 0);
}

TEST(a_link_after_a_missing_folder_is_followed)
{
    make_link("link", "real");
    load("files: {read: 'no/such/../../link/a', write: 'nothing/../link/b'}");
    assert_access("real/a", RIGHTS_READ);
    assert_access("real/b", RIGHTS_WRITE);
}

TEST(deny_covers_every_spelling)
{
    make_link("w/first", "second");
    make_link("w/second", "real");
    load("files: {write: w, deny: w/first/secret}");
    assert_access("w/first/secret", 0);
    assert_access("w/second/secret", 0);
    assert_access("w/real/secret", 0);
    assert_access("w/real/other", RIGHTS_WRITE);
}

TEST(a_loop_is_an_error)
{
    make_link("loop", "loop");
    assert_contains(try_text("files: {read: loop}"), "p.yaml:1:15: too many levels of symbolic links");
}

TEST(a_link_that_could_be_planted_is_an_error)
{
    make_link("w/link", "../private");
    assert_contains(try_text("files:\n  write: w\n  read: w/link/a"), "p.yaml:3:9: the rule leads to ");
    assert_contains(fixture.context.error, "could have planted");
    assert_contains(try_text("files: {write: [w, w/link], read: private}"), "could have planted");
    assert_contains(try_text("files: {write: w, list: private, read: w/link}"), "could have planted");
    assert_contains(try_text("files: {write: w}\nnetwork: {connect: 'unix:w/link'}"), "could have planted");
    make_link("w/twin", "../private");
    assert_contains(try_text("files: {write: w, read: [w/link, w/twin]}"), "could have planted");
}

TEST(a_link_that_adds_nothing_or_cannot_be_replaced_is_fine)
{
    make_link("w/link", "../private");
    load("files: {write: w, read: [w/link/a, private]}");
    assert_access("private/a", RIGHTS_READ);
    load("files: {read: [w, w/link]}");
    assert_access("private/a", RIGHTS_READ);
    load("include: [unconfined, base]");
}

TEST(proc_self_stays_as_it_is)
{
    load("files: {read: [/proc/self/status, /proc/mounts]}");
    assert_access("/proc/self/status", RIGHTS_READ);
    assert_access("/proc/self/mounts", RIGHTS_READ);
    assert_access(format(&fixture.context, "/proc/%d/status", getpid()), 0);
}

TEST(descriptors_need_no_rule)
{
    make_link("log", "/dev/stderr");
    load("files: {write: [/dev/stdout, /dev/fd/7, log]}");
    for (size_t i = 0; i < fixture.plan.rules.paths.count; i++)
        assert_int_equal(fixture.plan.rules.paths.items[i].grant, 0);
    assert_access("/proc/self/fd/1", 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_rule_names_the_real_file_even_if_it_is_not_there_yet),
        FOLDER_TEST(a_link_after_a_missing_folder_is_followed),
        FOLDER_TEST(deny_covers_every_spelling),
        FOLDER_TEST(a_loop_is_an_error),
        FOLDER_TEST(a_link_that_could_be_planted_is_an_error),
        FOLDER_TEST(a_link_that_adds_nothing_or_cannot_be_replaced_is_fine),
        FOLDER_TEST(proc_self_stays_as_it_is),
        FOLDER_TEST(descriptors_need_no_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
