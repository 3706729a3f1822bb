/* Only a close releases a POSIX lock. No other call on the descriptor does, whatever kind of file it is. */
#include "tests/behaviour/support/tree.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <termios.h>

static int locked(int fd)
{
    CHECK(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0);
    return fd;
}

/* A lock of the process conflicts with one of the descriptor. This closes the descriptor. */
static bool was_still_locked(int fd)
{
    struct flock found = {.l_type = F_WRLCK};
    CHECK(fcntl(fd, F_OFD_GETLK, &found) == 0 && close(fd) == 0);
    return found.l_type == F_RDLCK;
}

static void rows(void)
{
    const int client = locked(socket(AF_UNIX, SOCK_STREAM, 0));
    const struct sockaddr_un address = {AF_UNIX, "missing"};
    EXPECT_ERROR(connect(client, (const struct sockaddr *)&address, sizeof address), ENOENT);
    EXPECT(was_still_locked(client));

    const int folder = locked(open("dir", O_RDONLY));
    CHECK(mkfifo("dir/fifo", 0600) == 0);
    EXPECT_OK(closed(openat(folder, "fifo", O_RDWR)));
    EXPECT(was_still_locked(folder));

    struct termios modes;
    const int terminal = locked(posix_openpt(O_RDWR | O_NOCTTY));
    EXPECT(tcgetattr(terminal, &modes) == 0 && tcsetattr(terminal, TCSADRAIN, &modes) == 0);
    EXPECT(was_still_locked(terminal));
}

void behaviour(void)
{
    in_fresh_tree(rows);
}
