#include "cli/profile/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MOUNTINFO "/proc/self/mountinfo"

/* The kernel writes a space, a tab, a newline and a backslash as \ooo. */
static char *unescape(char *text)
{
    char *out = text;
    for (const char *in = text; *in != '\0'; out++) {
        if (*in == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
            in += 4;
        } else {
            *out = *in++;
        }
    }
    *out = '\0';
    return text;
}

static char *take_field(char **line, size_t skipped)
{
    for (size_t i = 0; i < skipped; i++)
        strsep(line, " ");
    return strsep(line, " ");
}

static void add_layers(struct context *context, const char *device, char *options, mount_list *mounts)
{
    while (options != NULL) {
        char *value = strsep(&options, ",");
        const char *name = strsep(&value, "=");
        if (strcmp(name, "upperdir") != 0 && strcmp(name, "lowerdir") != 0 && strcmp(name, "lowerdir+") != 0)
            continue;
        while (value != NULL) {
            /* In a container these are paths of the host. */
            const char *layer = unescape(strsep(&value, ":"));
            if (*layer == '/' && access(layer, F_OK) == 0)
                APPEND(context, mounts, (struct mount){device, "/", layer, "overlay"});
        }
    }
}

static bool add_line(struct context *context, char *line, mount_list *mounts)
{
    char *tail = strstr(line, " - ");
    const char *device = take_field(&line, 2);
    char *root = take_field(&line, 0);
    char *point = take_field(&line, 0);
    if (tail == NULL || point == NULL || line == NULL || line > tail)
        return false;
    tail += strlen(" - ");
    const char *type = take_field(&tail, 0);
    APPEND(context, mounts, (struct mount){device, unescape(root), unescape(point), type});
    if (strcmp(type, "overlay") == 0)
        add_layers(context, device, take_field(&tail, 1), mounts);
    return true;
}

bool mounts_parse(struct context *context, char *text, mount_list *mounts)
{
    while (text != NULL) {
        char *line = strsep(&text, "\n");
        if (*line != '\0' && !add_line(context, line, mounts))
            return FAIL(context, NULL, "cannot understand a line of " MOUNTINFO);
    }
    return true;
}

bool mounts_read(struct context *context, mount_list *mounts)
{
    text_buffer text = {0};
    const int fd = open(MOUNTINFO, O_RDONLY | O_CLOEXEC);
    const bool read = fd >= 0 && append_file(context, &text, fd, SIZE_MAX);
    const int error = errno;
    if (fd >= 0)
        close(fd);
    return read ? mounts_parse(context, text.items, mounts)
                : FAIL(context, NULL, "cannot read " MOUNTINFO ": %s", strerror(error));
}
