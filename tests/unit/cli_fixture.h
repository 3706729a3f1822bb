/* What the tests of cli/ and policy/ share: an empty folder to work in, and profiles made from text. */
#ifndef LZBOX_TESTS_UNIT_CLI_FIXTURE_H
#define LZBOX_TESTS_UNIT_CLI_FIXTURE_H

#include "cli/launch/plan.h"
#include "cli/profile/compile.h"
#include "cli/profile/path.h"
#include "cli/profile/valid.h"
#include "policy/decide.h"
#include "runtime/string.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static struct {
    struct context context;
    const char *folder; /* the working folder; HOME is its subfolder "home" */
    struct profile profile;
    struct plan plan;
    const struct policy *policy;
} fixture;

/* The absolute form of a path in the working folder. */
static inline const char *at(const char *path)
{
    return *path == '/' ? path : path_join(&fixture.context, fixture.folder, path);
}

static inline int enter_folder(void **state)
{
    (void)state;
    char name[] = "/tmp/lzbox-unit-XXXXXX";
    if (mkdtemp(name) == NULL || chdir(name) != 0)
        return -1;
    fixture.folder = path_absolute(&fixture.context, NULL, NULL, "");
    return setenv("HOME", at("home"), 1);
}

static inline int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

static inline int leave_folder(void **state)
{
    (void)state;
    const int result = nftw(fixture.folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    context_free(&fixture.context);
    return result;
}

#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)
#define TEST(name) static void name(__attribute__((unused)) void **state)

static inline void make_folders(const char *path)
{
    if (access(path, F_OK) == 0)
        return;
    make_folders(path_parent(&fixture.context, path));
    assert_int_equal(mkdir(path, 0755), 0);
}

static inline void write_file(const char *path, const char *text)
{
    make_folders(path_parent(&fixture.context, at(path)));
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static inline void make_link(const char *path, const char *target)
{
    make_folders(path_parent(&fixture.context, at(path)));
    assert_int_equal(symlink(target, path), 0);
}

static inline void compile_fixture(void)
{
    const struct compiled compiled = compile_policy(&fixture.context, &fixture.plan.rules);
    assert_true(policy_valid(compiled.policy, compiled.size));
    fixture.policy = compiled.policy;
}

/* Returns the error, or "". `option` is NULL, or an entry from the command line. */
static inline const char *try_profile(const char *name, const struct entry *option)
{
    fixture.profile = PROFILE_DEFAULTS;
    if (!profile_load(&fixture.context, &(string_list){&name, 1, 1}, &fixture.profile))
        return fixture.context.error;
    if (option != NULL)
        APPEND(&fixture.context, &fixture.profile.entries, *option);
    if (!plan_make(&fixture.context, &fixture.profile, environ, &fixture.plan))
        return fixture.context.error;
    compile_fixture();
    return "";
}

static inline const char *try_text(const char *text)
{
    write_file("p.yaml", text);
    return try_profile("p.yaml", NULL);
}

#define load(text) assert_string_equal(try_text(text), "")

static inline const char *containing(const char *text, const char *part)
{
    return strstr(text, part) != NULL ? part : text;
}

#define assert_contains(text, part) assert_string_equal(containing(text, part), part)

struct path_verdict {
    uint32_t access;
    const char *denied_by; /* the rule that denies reading, or writing what may be read */
};

static inline struct path_verdict verdict_in(const struct policy *policy, const char *path, size_t length)
{
    const struct target target = {.name = path, length};
    const struct verdict read = policy_decide(policy, OP_READ, &target);
    const struct verdict write = policy_decide(policy, OP_WRITE, &target);
    return (struct path_verdict){read.access & (RIGHTS_FILE | ACCESS_ALIASED),
                                 read.decision == ALLOWED ? write.rule : read.rule};
}

static inline struct path_verdict verdict(const char *path)
{
    return verdict_in(fixture.policy, at(path), strlen(at(path)));
}

#define assert_access(path, rights) assert_int_equal(verdict(path).access, rights)

#endif
