/* Random rules, judged by the compiled policy and by a model that is too simple to be wrong. */
#include "cli_fixture.h"

#include "policy/glob.h"
#include "policy/walk.h"

#include <fnmatch.h>

#define MAX_DEPTH 6
#define MAX_RULES 6

struct names {
    const char *items[MAX_DEPTH];
    size_t count;
};

struct model_rule {
    struct names pattern;
    struct path_rule effect;
};

static const char *const plain_names[] = {"a", "b", "ab"};
static const char *const wildcards[] = {"*", "**", "**", "a*", "?", "[!a]", "*b"};
static struct model_rule model[MAX_RULES];
static size_t model_count;
static uint64_t seed = 0x6c7a626f78;

static size_t random_below(size_t bound)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(seed >> 33) % bound;
}

#define PICK(array) (array)[random_below(COUNT_OF(array))]

static struct names random_path(size_t least, size_t most)
{
    struct names path = {.count = least + random_below(most - least + 1)};
    for (size_t i = 0; i < path.count; i++)
        path.items[i] = PICK(plain_names);
    return path;
}

static const char *text_of(struct context *context, const struct names *path)
{
    const char *text = "/";
    for (size_t i = 0; i < path->count; i++)
        text = path_join(context, text, path->items[i]);
    return text;
}

static const struct policy *random_policy(struct context *context)
{
    static const struct path_rule effects[] = {
        {.grant = RIGHTS_READ},   {.grant = RIGHTS_WRITE},     {.grant = RIGHTS_WRITE},
        {.grant = RIGHTS_EXEC},   {.grant_here = ACCESS_LIST}, {.remove = RIGHTS_ALL},
        {.remove = ACCESS_WRITE},
    };
    struct rules rules = {0};
    model_count = 1 + random_below(MAX_RULES);
    for (size_t i = 0; i < model_count; i++) {
        struct names pattern = random_path(0, 3);
        struct path_rule rule = PICK(effects);
        rule.path = text_of(context, &pattern);
        rule.origin.name = "a rule";
        for (size_t parts = random_below(2) * random_below(4); parts > 0; parts--) {
            pattern.items[pattern.count] = random_below(3) == 0 ? PICK(plain_names) : PICK(wildcards);
            APPEND(context, &rule.parts, pattern.items[pattern.count]);
            pattern.count++;
        }
        model[i] = (struct model_rule){pattern, rule};
        APPEND(context, &rules.paths, rule);
    }
    const struct compiled compiled = compile_policy(context, &rules);
    assert_true(policy_valid(compiled.policy, compiled.size));
    return compiled.policy;
}

static bool model_match(const char *const *pattern, size_t parts, const char *const *path, size_t depth)
{
    if (parts == 0)
        return depth == 0;
    if (strcmp(*pattern, "**") == 0)
        return model_match(pattern + 1, parts - 1, path, depth) ||
               (depth > 0 && model_match(pattern, parts, path + 1, depth - 1));
    return depth > 0 && fnmatch(*pattern, *path, 0) == 0 &&
           model_match(pattern + 1, parts - 1, path + 1, depth - 1);
}

static uint32_t model_access(const struct names *path)
{
    uint32_t granted = 0;
    uint32_t removed = 0;
    for (const struct model_rule *rule = model; rule < model + model_count; rule++) {
        for (size_t depth = 0; depth <= path->count; depth++) {
            if (model_match(rule->pattern.items, rule->pattern.count, path->items, depth)) {
                granted |= rule->effect.grant | (depth == path->count ? rule->effect.grant_here : 0);
                removed |= rule->effect.remove;
            }
        }
    }
    return granted & ~removed;
}

static bool model_gains(struct names from, struct names to, size_t depth)
{
    bool gains = (model_access(&to) & ~model_access(&from)) != 0;
    from.count++;
    to.count++;
    for (size_t i = 0; depth > 0 && !gains && i < COUNT_OF(plain_names); i++) {
        from.items[from.count - 1] = to.items[to.count - 1] = plain_names[i];
        gains = model_gains(from, to, depth - 1);
    }
    return gains;
}

/* With this many globs on one node, most are found through the index. */
TEST(indexed_globs_match_as_the_model_says)
{
    static const char *const parts[] = {"*.key",     "a.key",    "ab*",      "*b.k*", "[a-c]b.key",
                                        "ab.[]k]ey", "a\\*.key", "?.key",    "*.c",   "ab",
                                        "**",        "*",        "*.ke[!y]", "abab"};
    static const char *const names[] = {"a.key", "ab.key", "ab",    "abab", "a*.key",
                                        "b.c",   "ab.]ey", "x.kez", "a",    ".key"};
    for (size_t round = 0; round < 3000; round++) {
        struct context context = {0};
        struct rules rules = {0};
        for (model_count = 0; model_count < MAX_RULES; model_count++) {
            struct names pattern = {.count = 1 + random_below(3)};
            struct path_rule rule = {"/", .grant = 1U << model_count % 4, .origin.name = "a rule"};
            for (size_t i = 0; i < pattern.count; i++) {
                pattern.items[i] = PICK(parts);
                APPEND(&context, &rule.parts, pattern.items[i]);
            }
            model[model_count] = (struct model_rule){pattern, rule};
            APPEND(&context, &rules.paths, rule);
        }
        const struct compiled compiled = compile_policy(&context, &rules);
        assert_true(policy_valid(compiled.policy, compiled.size));
        for (size_t i = 0; i < 30; i++) {
            struct names path = {.count = random_below(4)};
            for (size_t j = 0; j < path.count; j++)
                path.items[j] = PICK(names);
            const char *text = text_of(&context, &path);
            assert_int_equal(verdict_in(compiled.policy, text, strlen(text)).access, model_access(&path));
        }
        context_free(&context);
    }
}

TEST(paths_get_the_rights_of_the_model)
{
    for (size_t round = 0; round < 3000; round++) {
        struct context context = {0};
        const struct policy *policy = random_policy(&context);
        for (size_t i = 0; i < 30; i++) {
            const struct names path = random_path(0, MAX_DEPTH);
            const char *text = text_of(&context, &path);
            assert_int_equal(verdict_in(policy, text, strlen(text)).access, model_access(&path));
        }
        context_free(&context);
    }
}

TEST(no_move_that_gains_is_missed_and_few_others_are_refused)
{
    size_t harmless = 0;
    size_t refused = 0;
    for (size_t round = 0; round < 3000; round++) {
        struct context context = {0};
        const struct policy *policy = random_policy(&context);
        for (size_t i = 0; i < 10; i++) {
            const struct names from = random_path(1, 3);
            const struct names to = random_path(1, 3);
            const char *source = text_of(&context, &from);
            const char *target = text_of(&context, &to);
            assert_int_equal(policy_move_may_gain(policy, source, target, false), model_gains(from, to, 0));
            const bool may_gain = policy_move_may_gain(policy, source, target, true);
            const bool gains = model_gains(from, to, 3);
            assert_true(may_gain || !gains);
            harmless += !gains;
            refused += may_gain && !gains;
        }
        context_free(&context);
    }
    assert_in_range(harmless, 10000, 29000);
    assert_in_range(refused, 0, harmless / 10);
}

static void assert_same_answers(const struct policy *a, const struct policy *b, const char *path,
                                const char *other)
{
    const size_t length = strlen(path);
    const struct policy_effect effects[] = {walk_effect(a, path, length), walk_effect(b, path, length)};
    assert_memory_equal(&effects[0], &effects[1], offsetof(struct policy_effect, origin));
    assert_int_equal(policy_sight(a, path, length), policy_sight(b, path, length));
    assert_int_equal(policy_varies_below(a, path, length), policy_varies_below(b, path, length));
    assert_int_equal(policy_move_may_gain(a, path, other, true), policy_move_may_gain(b, path, other, true));
    assert_int_equal(policy_move_may_plant(a, path, other), policy_move_may_plant(b, path, other));
}

/* A rule for each folder gives each a node of its own, as if none could be shared. */
static void add_with_each_folder(struct context *context, struct path_rule rule, struct names path,
                                 struct rules *rules)
{
    for (uint32_t missing = rule.missing; path.count > 0; path.count--, missing -= missing > 0)
        APPEND(context, &rules->paths,
               (struct path_rule){text_of(context, &path),
                                  .grant_here = missing > 0 ? ACCESS_MAKE | ACCESS_LIST : 0});
    rule.missing = 0;
    APPEND(context, &rules->paths, rule);
}

TEST(folders_that_share_a_node_answer_as_with_a_node_each)
{
    size_t saved = 0;
    for (size_t round = 0; round < 3000; round++) {
        struct context context = {0};
        struct rules shared = {0};
        struct rules apart = {0};
        struct names paths[MAX_RULES];
        const size_t count = 1 + random_below(MAX_RULES);
        for (size_t i = 0; i < count; i++) {
            paths[i] = random_path(0, MAX_DEPTH);
            if (i > 0)
                memcpy(paths[i].items, paths[i - 1].items,
                       random_below(paths[i - 1].count + 1) * sizeof *paths[i].items);
            struct path_rule rule = {text_of(&context, &paths[i]), .origin.name = "a rule"};
            *(random_below(3) == 0 ? &rule.remove : &rule.grant) =
                random_below(2) ? RIGHTS_WRITE : RIGHTS_EXEC;
            rule.missing = (uint32_t)(random_below(2) * random_below(paths[i].count + 1));
            if (random_below(4) == 0)
                APPEND(&context, &rule.parts, "?b?");
            APPEND(&context, &shared.paths, rule);
            add_with_each_folder(&context, rule, paths[i], &apart);
        }
        const struct compiled compiled = compile_policy(&context, &shared);
        const struct policy *plain = compile_policy(&context, &apart).policy;
        assert_true(policy_valid(compiled.policy, compiled.size));
        saved += plain->nodes.count - compiled.policy->nodes.count;
        for (size_t i = 0; i < COUNT_OF(plain_names); i++)
            assert_int_equal(policy_may_tell(compiled.policy, plain_names[i]),
                             policy_may_tell(plain, plain_names[i]));
        for (const char *other = "/"; random_below(30) != 0;) {
            struct names path = random_path(1, MAX_DEPTH);
            const struct names *near = &paths[random_below(count)];
            memcpy(path.items, near->items, random_below(near->count + 1) * sizeof *path.items);
            const char *text = text_of(&context, &path);
            assert_same_answers(compiled.policy, plain, text, other);
            other = text;
        }
        context_free(&context);
    }
    assert_true(saved > 3000);
}

TEST(names_match_as_fnmatch_says)
{
    static const char *const tokens[] = {"a",    "b",    ".",     "*",    "*",   "?",
                                         "[ab]", "[!a]", "[]-b]", "[a-]", "\\*", "[\\]]"};
    for (size_t round = 0; round < 20000; round++) {
        struct context context = {0};
        const char *pattern = "";
        char name[8] = "";
        for (size_t i = random_below(6); i > 0; i--)
            pattern = format(&context, "%s%s", pattern, PICK(tokens));
        for (size_t i = random_below(sizeof name); i > 0; i--)
            name[i - 1] = "aab.*]-"[random_below(7)];
        assert_int_equal(glob_match_name(pattern, strlen(pattern), name, strlen(name)),
                         fnmatch(pattern, name, 0) == 0);
        context_free(&context);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indexed_globs_match_as_the_model_says),
        cmocka_unit_test(paths_get_the_rights_of_the_model),
        cmocka_unit_test(no_move_that_gains_is_missed_and_few_others_are_refused),
        cmocka_unit_test(folders_that_share_a_node_answer_as_with_a_node_each),
        cmocka_unit_test(names_match_as_fnmatch_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
