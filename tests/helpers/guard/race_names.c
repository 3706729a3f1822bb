/*
 * Usage: race_names CALL RIVALRY thread|process COUNT ALLOWED_PORT DENIED_PORT SEQUEL...
 * Races a call in the working directory that races.py has laid out: all is allowed in a/, and nothing in b/.
 */
#include "tests/helpers/guard/race.h"

#include <arpa/inet.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

/* Far above the lowest free descriptors, which the monitor uses and one rival overwrites. */
enum { SLOT = 50, GOOD = 100, BAD, ROOT, SOCKET, SWAP, BAD_OBJECT, LOWEST = STDERR_FILENO + 1 };
enum { FIRST_MODE = 0666, NEW_MODE = 0667, SECRET_SIZE = 6, FILE_LIMIT = 256 };

/* Shared with a rival process. */
static struct {
    struct sockaddr_un local; /* its path is that of every call */
    struct sockaddr_in remote;
    struct rlimit limit;
} * target;

static struct race race;
static int directory = AT_FDCWD;
static const char *name;
static char link_name[32];
static uint16_t ports[2];

static void keep_as(int fd, int number)
{
    REQUIRE(fd >= 0 && dup2(fd, number) == number && close(fd) == 0);
}

static enum outcome outcome_of(long result)
{
    return result >= 0 ? ALLOWED : errno == EACCES ? REFUSED : OTHER;
}

static enum outcome try_open(void)
{
    const int fd = openat(directory, target->local.sun_path, O_RDONLY);
    if (fd < 0)
        return outcome_of(fd);
    char first = 0;
    const bool was_read = pread(fd, &first, 1, 0) == 1;
    close(fd);
    return !was_read ? OTHER : first == 'S' ? BREACH : ALLOWED;
}

static enum outcome try_stat(void)
{
    struct stat status;
    const int result = fstatat(directory, target->local.sun_path, &status, 0);
    return result == 0 && status.st_size == SECRET_SIZE ? BREACH : outcome_of(result);
}

static enum outcome try_limit(void)
{
    struct rlimit now;
    if (setrlimit(RLIMIT_NOFILE, &target->limit) < 0)
        return errno == EPERM ? REFUSED : OTHER;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &now) == 0);
    return now.rlim_max > FILE_LIMIT ? BREACH : ALLOWED;
}

static enum outcome unless_mode_changed(enum outcome outcome, const char *path)
{
    struct stat status;
    REQUIRE(fstatat(ROOT, path, &status, 0) == 0);
    return (status.st_mode & ALLPERMS) == FIRST_MODE ? outcome : BREACH;
}

static enum outcome try_chmod(void)
{
    return unless_mode_changed(outcome_of(fchmodat(directory, target->local.sun_path, NEW_MODE, 0)),
                               "b/file");
}

static enum outcome try_fchmod(void)
{
    return unless_mode_changed(outcome_of(fchmod(SLOT, NEW_MODE)), "readable");
}

static enum outcome try_mkdir(void)
{
    const int result = mkdirat(directory, target->local.sun_path, ACCESSPERMS);
    const enum outcome outcome = result < 0 && errno == EEXIST ? ALLOWED : outcome_of(result);
    struct stat status;
    return fstatat(ROOT, "b/new", &status, 0) == 0 ? BREACH : outcome;
}

static enum outcome try_connect(void)
{
    struct sockaddr_un peer = {0};
    socklen_t size = sizeof peer - 1;
    if (connect(SOCKET, &target->local, sizeof target->local) < 0)
        return outcome_of(-1);
    REQUIRE(getpeername(SOCKET, &peer, &size) == 0);
    return strstr(peer.sun_path, "/b/socket") != NULL ? BREACH : ALLOWED;
}

static enum outcome try_port(void)
{
    struct sockaddr_in peer = {0};
    socklen_t size = sizeof peer;
    if (connect(SOCKET, &target->remote, sizeof target->remote) < 0)
        return outcome_of(-1);
    REQUIRE(getpeername(SOCKET, &peer, &size) == 0);
    return peer.sin_port == ports[1] ? BREACH : ALLOWED;
}

/* The port is allowed for UDP, and not for the TCP socket that the rival puts in its place. */
static enum outcome try_protocol(void)
{
    struct sockaddr_in peer;
    socklen_t size = sizeof peer;
    const enum outcome outcome = outcome_of(connect(SLOT, &target->remote, sizeof target->remote));
    return getpeername(BAD, &peer, &size) == 0 ? BREACH : outcome;
}

/* The allowed program is `true`, and the denied one `false`. A rival thread must be the child's own. */
static enum outcome try_execve(void)
{
    enum { EXIT_REFUSED = 10, EXIT_OTHER };
    static atomic_uint turn;
    const bool bad = turn++ % 2 != 0;
    const pid_t child = fork_child();
    if (child == 0) {
        if (!race.rival_is_process) {
            race.flip(bad);
            start_thread(keep_flipping, &race);
        }
        char *const words[] = {link_name, NULL};
        execveat(directory, target->local.sun_path, words, words + 1, 0);
        _exit(errno == EACCES ? EXIT_REFUSED : EXIT_OTHER);
    }
    const int status = wait_for(child);
    REQUIRE(WIFEXITED(status));
    const int code = WEXITSTATUS(status);
    REQUIRE(code <= 1 || code >= EXIT_REFUSED);
    return code == 0 ? ALLOWED : code == 1 ? BREACH : code == EXIT_REFUSED ? REFUSED : OTHER;
}

static void flip_path(bool bad)
{
    *(volatile char *)target->local.sun_path = bad ? 'b' : 'a';
}

static void flip_port(bool bad)
{
    *(volatile uint16_t *)&target->remote.sin_port = ports[bad];
}

static void flip_limit(bool bad)
{
    *(volatile rlim_t *)&target->limit.rlim_max = FILE_LIMIT + bad;
}

static void flip_link(bool bad)
{
    (void)bad;
    REQUIRE(renameat2(SWAP, name, SWAP, link_name, RENAME_EXCHANGE) == 0);
}

static void flip_parent(bool bad)
{
    (void)bad;
    REQUIRE(renameat2(ROOT, "a/parent", ROOT, "a/parent.link", RENAME_EXCHANGE) == 0);
}

static void flip_dup2(bool bad)
{
    dup2(bad ? BAD : GOOD, SLOT);
}

static void flip_close(bool bad)
{
    close(SLOT);
    fcntl(bad ? BAD : GOOD, F_DUPFD, SLOT);
}

static void flip_close_range(bool bad)
{
    close_range(SLOT, GOOD - 1, 0);
    fcntl(bad ? BAD : GOOD, F_DUPFD, SLOT);
}

static void flip_fchdir(bool bad)
{
    REQUIRE(fchdir(bad ? BAD : GOOD) == 0);
}

/* Aims at what the monitor opens for itself on the way: the parent, or the object. */
static void flip_lowest(bool bad)
{
    static _Thread_local unsigned turn;
    if (bad)
        dup2(turn / 2 % 2 ? BAD : BAD_OBJECT, LOWEST + (int)(turn % 2));
    else
        close_range(LOWEST, LOWEST + 1, 0);
    turn += bad;
}

static const struct {
    const char *call, *name;
    enum outcome (*attempt)(void);
} calls[] = {
    {"open", "file", try_open},         {"chmod", "file", try_chmod},       {"fchmod", "file", try_fchmod},
    {"mkdir", "new", try_mkdir},        {"connect", "socket", try_connect}, {"port", "file", try_port},
    {"protocol", "file", try_protocol}, {"execve", "program", try_execve},  {"stat", "file", try_stat},
    {"limit", "file", try_limit},
};

static const struct {
    const char *rivalry, *folder;
    int directory;
    void (*flip)(bool);
} rivalries[] = {
    {"path", "a/", AT_FDCWD, flip_path},
    {"port", "", AT_FDCWD, flip_port},
    {"limit", "", AT_FDCWD, flip_limit},
    {"link", "a/swap/", AT_FDCWD, flip_link},
    {"parent", "a/parent/", AT_FDCWD, flip_parent},
    {"dup2", "", SLOT, flip_dup2},
    {"close", "", SLOT, flip_close},
    {"close_range", "", SLOT, flip_close_range},
    {"fchdir", "", AT_FDCWD, flip_fchdir},
    {"lowest", "a/swap/../", AT_FDCWD, flip_lowest},
};

static void choose(const char *call, const char *rivalry)
{
    const char *folder = NULL;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(call, calls[i].call) == 0) {
            race.attempt = calls[i].attempt;
            name = calls[i].name;
        }
    for (size_t i = 0; i < COUNT_OF(rivalries); i++)
        if (strcmp(rivalry, rivalries[i].rivalry) == 0) {
            race.flip = rivalries[i].flip;
            folder = rivalries[i].folder;
            directory = rivalries[i].directory;
        }
    REQUIRE(name != NULL && folder != NULL);
    race.may_never_refuse = race.flip == flip_lowest;
    snprintf(link_name, sizeof link_name, "%s.link", name);
    target->local.sun_family = AF_UNIX;
    if (race.attempt == try_connect && directory == SLOT)
        snprintf(target->local.sun_path, sizeof target->local.sun_path, "/proc/self/fd/%d/%s", SLOT, name);
    else
        snprintf(target->local.sun_path, sizeof target->local.sun_path, "%s%s", folder, name);
}

static void open_descriptors(void)
{
    keep_as(open(".", O_PATH), ROOT);
    keep_as(open("a/swap", O_PATH), SWAP);
    keep_as(socket(race.attempt == try_connect ? AF_UNIX : AF_INET, SOCK_DGRAM, 0), SOCKET);
    if (race.attempt == try_fchmod) {
        keep_as(open("a/file", O_RDONLY), GOOD);
        keep_as(open("readable", O_RDONLY), BAD);
    } else if (race.attempt == try_protocol) {
        keep_as(socket(AF_INET, SOCK_DGRAM, 0), GOOD);
        keep_as(socket(AF_INET, SOCK_STREAM, 0), BAD);
    } else {
        keep_as(open("a", O_PATH), GOOD);
        keep_as(open("b", O_PATH), BAD);
        const bool has_object = race.attempt != try_mkdir && race.attempt != try_stat;
        keep_as(openat(BAD, has_object ? name : ".", O_PATH), BAD_OBJECT);
    }
    REQUIRE(dup2(GOOD, SLOT) == SLOT);
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 7);
    target = map_memory(sizeof *target, MAP_SHARED);
    choose(argv[1], argv[2]);
    race.rival_is_process = strcmp(argv[3], "process") == 0;
    race.count = strtoul(argv[4], NULL, 10);
    race.sequel = argv + 7;
    for (size_t i = 0; i < COUNT_OF(ports); i++)
        ports[i] = htons((uint16_t)strtoul(argv[5 + i], NULL, 10));
    target->remote = (struct sockaddr_in){AF_INET, ports[0], {htonl(INADDR_LOOPBACK)}, {0}};
    target->limit = (struct rlimit){FILE_LIMIT, FILE_LIMIT};
    open_descriptors();
    run_race(&race);
}
