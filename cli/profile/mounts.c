/* Parses /proc/self/mountinfo, whose fields proc(5) describes. */
#include "cli/profile/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOUNTINFO "/proc/self/mountinfo"
#define LOOP "/dev/loop"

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

static void add_layer(struct context *context, struct mount *overlay, const char *layer, mount_list *mounts)
{
    char real[PATH_MAX];
    APPEND(context, &overlay->sources, layer);
    if (*layer == '/' && realpath(layer, real) != NULL)
        APPEND(context, mounts,
               (struct mount){overlay->device, "/", format(context, "%s", real), .type = overlay->type});
}

static void add_layers(struct context *context, struct mount *overlay, char *options, mount_list *mounts)
{
    while (options != NULL) {
        char *value = strsep(&options, ",");
        const char *name = strsep(&value, "=");
        if (value == NULL)
            continue;
        if (strcmp(name, "workdir") == 0) /* it may hold a second name of any upper file */
            APPEND(context, &overlay->sources, unescape(value));
        if (strcmp(name, "upperdir") == 0 || strcmp(name, "lowerdir+") == 0 || strcmp(name, "datadir+") == 0)
            add_layer(context, overlay, unescape(value), mounts);
        for (char *layer; strcmp(name, "lowerdir") == 0 && (layer = strsep(&value, ":")) != NULL;)
            if (*layer != '\0') /* two colons stand before a layer that holds only data */
                add_layer(context, overlay, unescape(layer), mounts);
    }
}

/* Returns "" if sysfs does not tell. */
static const char *loop_image(struct context *context, const char *number)
{
    text_buffer text = {0};
    const int fd = open(
        format(context, "/sys/block/loop%.*s/loop/backing_file", (int)strspn(number, "0123456789"), number),
        O_RDONLY | O_CLOEXEC);
    const bool read = fd >= 0 && append_file(context, &text, fd, PATH_MAX) && text.count > 0;
    if (fd >= 0)
        close(fd);
    return read ? copy_text(context, text.items, text.count - 1) : "";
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
    struct mount mount = {device, unescape(root), unescape(point), .type = take_field(&tail, 0),
                          .idmapped = strstr(take_field(&line, 0), "idmapped") != NULL};
    char *source = take_field(&tail, 0);
    if (source == NULL)
        return false;
    if (strcmp(mount.type, "overlay") == 0)
        add_layers(context, &mount, tail, mounts);
    else if (strncmp(source, LOOP, strlen(LOOP)) == 0)
        APPEND(context, &mount.sources, loop_image(context, source + strlen(LOOP)));
    else if (strcmp(mount.type, "erofs") == 0 && strncmp(source, "/dev/", strlen("/dev/")) != 0)
        APPEND(context, &mount.sources, unescape(source)); /* it can do without a loop device */
    APPEND(context, mounts, mount);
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
