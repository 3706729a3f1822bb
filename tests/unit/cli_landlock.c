/* What Landlock allows and denies by itself, in a child process that has no monitor. */
#include "cli_fixture.h"

#include "cli/launch/landlock.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <sys/wait.h>

/* cmocka cannot fail in a child, so the child reports its line instead. */
#define CHECK(condition)                                                                                     \
    ((condition) ? (void)0 : (void)(fprintf(stderr, "line %d failed\n", __LINE__), _exit(1)))
#define DENIED(call) ((call) == -1 && errno == EACCES)

static int held;
static uint16_t ports[2];
static int forced_abi = -1;

static void run_confined(void (*body)(void))
{
    if (landlock_abi() < LANDLOCK_ABI_SCOPE) {
        print_message("this kernel lacks Landlock, or its network rules and signal scope\n");
        skip();
    }
    const pid_t child = fork();
    if (child == 0) {
        inherited_list inherited = {0};
        CHECK(forced_abi < 0 ||
              setenv("LZBOX_FORCE_LANDLOCK_ABI", format(&fixture.context, "%d", forced_abi), 1) == 0);
        CHECK(inherited_find(&fixture.context, &inherited) &&
              prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
        CHECK(landlock_enforce(&fixture.context, &fixture.profile, &fixture.plan.rules, &inherited));
        body();
        _exit(0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void use_files(void)
{
    CHECK(DENIED(open("private/file", O_RDONLY)));
    CHECK(open("r/file", O_RDONLY) >= 0);
    CHECK(DENIED(open("r/file", O_WRONLY)));
    CHECK(DENIED(truncate("r/file", 0)));
    CHECK(open("listed", O_RDONLY | O_DIRECTORY) >= 0);
    CHECK(DENIED(open("listed/file", O_RDONLY)));
    CHECK(creat("run/pid", 0600) >= 0 && unlink("run/pid") == 0 && creat("run/pid", 0600) >= 0);
    CHECK(truncate("w/file", 0) == 0 && rename("w/file", "run/pid") == 0);
    CHECK(mkdir("w/folder", 0700) == 0 && symlink("folder", "w/link") == 0 && mkfifo("w/fifo", 0600) == 0);
    CHECK(open("/proc/self/status", O_RDONLY) >= 0);
    CHECK(DENIED(open("/proc/self/comm", O_WRONLY)));
}

TEST(files)
{
    static const char *const names[] = {"private/file", "r/file", "w/file", "listed/file", "run/other"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        write_file(names[i], "text");
    load("files: {read: 'r/*', write: [w, run/pid], list: listed}");
    run_confined(use_files);
}

static void reopen_held(void)
{
    const char *path = format(&fixture.context, "/proc/self/fd/%d", held);
    CHECK(open(path, O_WRONLY | O_TRUNC) >= 0);
    CHECK(DENIED(open(path, O_RDONLY)));
}

TEST(an_inherited_file_can_be_reopened_with_its_mode)
{
    held = creat("log", 0600);
    load("");
    run_confined(reopen_held);
    close(held);
}

static int bind_tcp(uint16_t port)
{
    const struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    return bind(fd, (const struct sockaddr *)&address, sizeof address) == 0 ? fd : -1;
}

static int connect_tcp(uint16_t port)
{
    const struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    return connect(socket(AF_INET, SOCK_STREAM, 0), (const struct sockaddr *)&address, sizeof address);
}

static int listen_anywhere(uint16_t *port)
{
    struct sockaddr_in address = {0};
    socklen_t size = sizeof address;
    const int fd = bind_tcp(0);
    assert_int_equal(listen(fd, 8) | getsockname(fd, (struct sockaddr *)&address, &size), 0);
    *port = ntohs(address.sin_port);
    return fd;
}

/* Both ports are taken, so EADDRINUSE shows that Landlock let the call through. */
static void use_listed_ports(void)
{
    const struct sockaddr_un name = {AF_UNIX, "socket"};
    CHECK(connect_tcp(ports[0]) == 0);
    CHECK(DENIED(connect_tcp(ports[1])));
    CHECK(DENIED(bind_tcp(ports[0])));
    CHECK(bind_tcp(ports[1]) == -1 && errno == EADDRINUSE);
    CHECK(bind_tcp(0) >= 0);
    CHECK(bind(socket(AF_UNIX, SOCK_STREAM, 0), (const struct sockaddr *)&name, sizeof name) == 0);
}

static void use_all_ports(void)
{
    const struct sockaddr_un name = {AF_UNIX, "another"};
    CHECK(connect_tcp(ports[1]) == 0);
    CHECK(bind_tcp(ports[0]) == -1 && errno == EADDRINUSE);
    CHECK(bind(socket(AF_UNIX, SOCK_STREAM, 0), (const struct sockaddr *)&name, sizeof name) == 0);
}

TEST(network)
{
    const int first = listen_anywhere(&ports[0]);
    const int second = listen_anywhere(&ports[1]);
    load(format(&fixture.context, "network: {connect: 'tcp:*:%u', bind: ['tcp:*:%u', 'unix:socket']}",
                ports[0], ports[1]));
    run_confined(use_listed_ports);
    load("network: {connect: 'tcp:127.0.0.1:*', bind: any}");
    assert_false(landlock_restricts_network(&fixture.plan.rules));
    run_confined(use_all_ports);
    close(first);
    close(second);
}

static void stay_inside(void)
{
    CHECK(kill(getppid(), 0) == -1 && errno == EPERM);
    CHECK(rename("a/file", "file") == 0);
}

static void signal_parent(void)
{
    CHECK(kill(getppid(), 0) == 0);
}

TEST(signals_are_scoped_with_or_without_file_rules)
{
    write_file("a/file", "");
    load("landlock: false");
    run_confined(stay_inside);
    load("signal_outside: true");
    run_confined(signal_parent);
}

static void meet_the_walls_of_that_abi(void)
{
    CHECK(DENIED(open("private/file", O_RDONLY)) == (forced_abi >= LANDLOCK_ABI_REFER));
    CHECK(DENIED(truncate("private/file", 0)) == (forced_abi >= LANDLOCK_ABI_TRUNCATE));
    CHECK(DENIED(connect_tcp(ports[0])) == (forced_abi >= LANDLOCK_ABI_NETWORK));
    CHECK((kill(getppid(), 0) != 0) == (forced_abi >= LANDLOCK_ABI_SCOPE));
    CHECK(rename("w/a/file", "w/file") == 0 && rename("w/file", "w/a/file") == 0);
}

TEST(each_older_abi_enforces_what_it_has)
{
    const int listener = listen_anywhere(&ports[0]);
    write_file("private/file", "");
    write_file("w/a/file", "");
    load("files: {write: w}\nnetwork: {connect: 'tcp:*:1'}");
    for (forced_abi = LANDLOCK_ABI_SCOPE; forced_abi >= 0; forced_abi--)
        run_confined(meet_the_walls_of_that_abi);
    close(listener);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(files),
        FOLDER_TEST(an_inherited_file_can_be_reopened_with_its_mode),
        FOLDER_TEST(network),
        FOLDER_TEST(signals_are_scoped_with_or_without_file_rules),
        FOLDER_TEST(each_older_abi_enforces_what_it_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
