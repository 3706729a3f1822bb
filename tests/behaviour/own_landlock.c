/* A program's own Landlock ruleset holds, its right to execute too, and all that it allows keeps working. */
#include "tests/behaviour/support/behaviour.h"

#include <dlfcn.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/utsname.h>

#define READ (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define RUN (READ | LANDLOCK_ACCESS_FS_EXECUTE)
#define EVERY_RIGHT ((LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1)
#define SCOPES_ABI 6
#define BOTH_SCOPES 3

static long abi;

static void grant(int ruleset, const char *path, uint64_t rights)
{
    const struct landlock_path_beneath_attr rule = {rights, open(path, O_PATH)};
    CHECK(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0);
    close(rule.parent_fd);
}

/* /proc is left out, which the monitor must bear. */
static void restrict_self(uint64_t system_rights)
{
    const uint64_t handled[3] = {EVERY_RIGHT, 0, abi >= SCOPES_ABI ? BOTH_SCOPES : 0};
    const int ruleset = (int)syscall(SYS_landlock_create_ruleset, handled, sizeof handled, 0);
    CHECK(ruleset >= 0);
    grant(ruleset, "/usr", system_rights);
    grant(ruleset, "run", RUN);
    grant(ruleset, "data", EVERY_RIGHT & ~LANDLOCK_ACCESS_FS_EXECUTE);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
          syscall(SYS_landlock_restrict_self, ruleset, 0) == 0);
    close(ruleset);
}

static long run(const char *path)
{
    return execute(path, (const char *[]){path, "child", NULL}, (const char *[]){NULL});
}

static void *use_files(void *unused)
{
    EXPECT_ERROR(open("other", O_RDONLY), EACCES);
    EXPECT_ERROR(open("/proc/self/status", O_RDONLY), EACCES);
    EXPECT_ERROR(mkdir("run/new", 0700), EACCES);
    write_file("data/new", "text", 0600);
    EXPECT_OK(chmod("data/new", 0644));
    EXPECT_OK(rename("data/new", "data/renamed"));
    EXPECT(file_holds("data/renamed", "text"));
    EXPECT_OK(unlink("data/renamed"));
    EXPECT(dlopen("libresolv.so.2", RTLD_NOW) != NULL);
    return unused;
}

void behaviour_child(int argc, char **argv)
{
    CHECK(strcmp(argv[argc - 1], "allowed") == 0); /* or an execve that was to fail has succeeded */
    use_files(NULL);
    finish();
}

static void allowed(void)
{
    restrict_self(RUN);
    join_thread(start_thread(use_files, NULL));
    if (abi >= SCOPES_ABI)
        CHECK(kill(getppid(), 0) == -1 && errno == EPERM);
    CHECK(execl("run/program", "program", "child", "allowed", NULL) == 0);
}

static void not_executable(void)
{
    const int early = open("data/program", O_RDONLY);
    restrict_self(RUN);
    EXPECT_ERROR(run("data/program"), EACCES);
    EXPECT_ERROR(run("data/script"), EACCES);
    EXPECT_ERROR(run("run/script"), EACCES); /* its interpreter is in data */
    EXPECT_ERROR(fexecve(early, (char *[]){this_program, (char[]){"child"}, NULL}, environ), EACCES);
    finish();
}

static void loader_not_executable(void)
{
    restrict_self(READ);
    EXPECT_ERROR(run("run/program"), EACCES);
    finish();
}

/* An older kernel checks the right only once execve can no longer be called off. */
static bool sandbox_can_ask(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "6.8") >= 0;
}

void behaviour(void)
{
    static char program[1 << 20];
    abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (abi < 0 || !sandbox_can_ask())
        skip("it needs Landlock, and Linux 6.8");
    if (this_round == 0) {
        const size_t size = read_file(this_program, program, sizeof program);
        CHECK(mkdir("run", 0700) == 0 && mkdir("data", 0700) == 0);
        write_bytes("run/program", program, size, 0700);
        write_bytes("data/program", program, size, 0700);
        write_file("run/script", "#!data/program child\n", 0700);
        write_file("data/script", "#!run/program child\n", 0700);
        write_file("other", "text", 0600);
    }
    EXPECT_EQUAL(in_child(allowed), 0);
    EXPECT_EQUAL(in_child(not_executable), 0);
    EXPECT_EQUAL(in_child(loader_not_executable), 0);
    const int writer = open("run/program", O_WRONLY);
    EXPECT_ERROR(run("run/program"), ETXTBSY);
    close(writer);
}
