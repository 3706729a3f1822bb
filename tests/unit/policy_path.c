/* Verdicts on paths, and on giving a file a new one. */
#include "cli_fixture.h"

static bool may_gain(const char *from, const char *to, bool tree)
{
    return policy_move_may_gain(fixture.policy, at(from), at(to), tree);
}

TEST(a_rule_covers_its_path_and_all_below)
{
    load("files: {read: r, write: w, exec: x, list: l}");
    assert_access("r", RIGHTS_READ);
    assert_access("r/a/b", RIGHTS_READ);
    assert_access("w/a", RIGHTS_WRITE);
    assert_access("x/a", RIGHTS_EXEC);
    assert_access("l", ACCESS_LIST);
    assert_access("l/a", 0);
    assert_access("rr", 0);
    assert_access("/", 0);
    assert_null(verdict("rr").denied_by);
}

TEST(the_path_need_not_end_in_a_nul)
{
    load("files: {read: r}");
    const char *path = at("rest");
    assert_int_equal(verdict_in(fixture.policy, path, strlen(path) - 3).access, RIGHTS_READ);
}

TEST(deny_wins_and_is_named)
{
    load("files:\n  deny: w/secret\n  write: [w, w/secret/inner]\n");
    assert_access("w/secret/inner", 0);
    assert_string_equal(verdict("w/secret/inner").denied_by, "p.yaml:2");
    assert_access("w/secrets", RIGHTS_WRITE);
}

TEST(globs)
{
    load("files: {read: [w, 'g/*.[ch]', 'u/?', 'e/\\*'], deny: ['w/**/.git', '**/*.key']}");
    assert_access("w/.git/config", 0);
    assert_access("w/a/b/.git", 0);
    assert_access("w/a/.gitignore", RIGHTS_READ);
    assert_access("w/.key", 0);
    assert_access("g/a.c", RIGHTS_READ);
    assert_access("g/a/b.c", 0);
    assert_access("u/\u00e9", RIGHTS_READ);
    assert_access("u/\xff", RIGHTS_READ);
    assert_access("u/ab", 0);
    assert_access("e/*", RIGHTS_READ);
    assert_access("e/a", 0);
}

/* A backtracking matcher would not finish either of these. */
TEST(patterns_with_many_stars_stay_fast)
{
    load("files: {read: ['**/a/**/a/**/a/**/a/**/a/**/a/**/a/**/a/**/b', '/*a*a*a*a*a*a*a*a*a*a*a*a*b']}");
    char path[4001] = "";
    for (size_t i = 0; i < 4000; i++)
        path[i] = i % 2 == 0 ? '/' : 'a';
    assert_access(path, 0);
    memset(path + 1, 'a', 3999);
    assert_access(path, 0);
}

TEST(ten_thousand_rules)
{
    const size_t count = 10000;
    text_buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        const char *line =
            format(&fixture.context, "%s    - d%zu/f%zu\n", i == 0 ? "files:\n  read:\n" : "", i % 100, i);
        append_text(&fixture.context, &text, line, strlen(line));
    }
    load(text.items);
    for (size_t i = 0; i < count; i++) {
        assert_access(format(&fixture.context, "d%zu/f%zu", i % 100, i), RIGHTS_READ);
        assert_access(format(&fixture.context, "d%zu/f%zu", (i + 1) % 100, i), 0);
    }
}

TEST(ordinary_renames_gain_nothing)
{
    load("include: base\nfiles: {write: [a, b], deny: ['**/*.key', 'a/*.pem', a/private]}");
    assert_false(may_gain("a/x", "b/y", false));
    assert_false(may_gain("a/x", "b/deep/y", true));
    assert_false(may_gain("b/x", "a/y", true));
    assert_string_equal(try_profile("unconfined", NULL), "");
    assert_false(may_gain("/usr", "/tmp/x", true));
    assert_false(may_gain("/tmp/x", "/usr", true));
}

TEST(renames_that_gain)
{
    load("files: {read: r, write: [w, v], exec: w/e/bin, deny: [w/d/secret, 'v/**/.git']}\n"
         "network: {connect: 'unix:w/socket'}");
    assert_true(may_gain("r/x", "w/x", false));
    assert_true(may_gain("w/x", "w/e/bin/x", false));
    assert_false(may_gain("w/e/bin/x", "w/x", false));
    assert_true(may_gain("w/x", "w/e", true));
    assert_true(may_gain("w/d", "w/x", true));
    assert_false(may_gain("w/d", "w/x", false));
    assert_true(may_gain("v/project", "w/project", true));
    assert_true(may_gain("w/other", "w/socket", false));
}

TEST(renames_that_fill_a_denied_name)
{
    load("files: {write: w, deny: [w/d/secret, '**/*.key']}");
    assert_true(policy_move_may_plant(fixture.policy, at("w/x"), at("w/d")));
    assert_false(policy_move_may_plant(fixture.policy, at("w/x"), at("w/y")));
}

TEST(writing_everywhere)
{
    load("include: unconfined");
    assert_true(policy_writes_everywhere(fixture.policy));
    load("include: unconfined\nfiles: {deny: '**/*.key'}");
    assert_false(policy_writes_everywhere(fixture.policy));
    load("include: base");
    assert_false(policy_writes_everywhere(fixture.policy));
}

TEST(the_profiles_files_cannot_be_written_or_moved)
{
    write_file("real/inner.yaml", "files: {write: ..}");
    make_link("link", "real");
    load("include: link/inner.yaml");
    assert_access("p.yaml", RIGHTS_READ);
    assert_access("real/inner.yaml", RIGHTS_READ);
    assert_access("link", RIGHTS_READ);
    assert_access("real/other", RIGHTS_WRITE);
    assert_contains(verdict("p.yaml").denied_by, "profile's own files");
    assert_true(may_gain("real", "moved", true));
    load("");
    assert_null(verdict("p.yaml").denied_by);
}

TEST(no_link_where_a_write_rule_starts)
{
    load("files: {write: w/pid, read: r}");
    assert_true(policy_link_forbidden(fixture.policy, at("w/pid"), strlen(at("w/pid"))));
    assert_false(policy_link_forbidden(fixture.policy, at("w/pid/x"), strlen(at("w/pid/x"))));
    assert_false(policy_link_forbidden(fixture.policy, at("r"), strlen(at("r"))));
}

TEST(a_deep_rule_matches_whole_components)
{
    load("files: {read: /no/such/deep/folder/file}");
    assert_access("/no/such/deep/folder/file", RIGHTS_READ);
    assert_access("/no/such/deep/folder-file", 0);
    assert_access("/no/such-deep/folder/file", 0);
    assert_access("/no/such/deep/folder", 0);
}

TEST(a_cut_image_is_not_valid)
{
    load("include: nginx");
    const struct compiled compiled = compile_policy(&fixture.context, &fixture.plan.rules);
    for (size_t size = 0; size < compiled.size; size++)
        assert_false(policy_valid(compiled.policy, size));
}

TEST(an_image_that_leads_past_its_text_is_not_valid)
{
    load("files: {read: '/no/such/deep/folder/**/x'}");
    const struct compiled compiled = compile_policy(&fixture.context, &fixture.plan.rules);
    struct policy *image = allocate(&fixture.context, compiled.size);
    const struct policy *good = compiled.policy;

    memcpy(image, good, compiled.size);
    struct policy_node *nodes = (void *)((char *)image + good->nodes.first);
    nodes[1].tail = good->text.count;
    assert_false(policy_valid(image, compiled.size));

    memcpy(image, good, compiled.size);
    struct policy_span *parts = (void *)((char *)image + good->parts.first);
    parts[0] = (struct policy_span){good->text.count, 0};
    assert_false(policy_valid(image, compiled.size));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_rule_covers_its_path_and_all_below),
        FOLDER_TEST(the_path_need_not_end_in_a_nul),
        FOLDER_TEST(deny_wins_and_is_named),
        FOLDER_TEST(globs),
        FOLDER_TEST(patterns_with_many_stars_stay_fast),
        FOLDER_TEST(ten_thousand_rules),
        FOLDER_TEST(ordinary_renames_gain_nothing),
        FOLDER_TEST(renames_that_gain),
        FOLDER_TEST(renames_that_fill_a_denied_name),
        FOLDER_TEST(writing_everywhere),
        FOLDER_TEST(the_profiles_files_cannot_be_written_or_moved),
        FOLDER_TEST(no_link_where_a_write_rule_starts),
        FOLDER_TEST(a_deep_rule_matches_whole_components),
        FOLDER_TEST(a_cut_image_is_not_valid),
        FOLDER_TEST(an_image_that_leads_past_its_text_is_not_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
