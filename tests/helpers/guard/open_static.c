/* Usage: open_static FILE. Prints its pid, then the file's text or the error's name for each of two tries. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    printf("%d\n", getpid());
    for (int i = 0; i < 2; i++) {
        char text[64] = "";
        int fd = open(argv[1], O_RDONLY);
        puts(fd >= 0 && read(fd, text, sizeof text - 1) >= 0 ? text : strerrorname_np(errno));
    }
    return 0;
}
