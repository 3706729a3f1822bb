/* Names a folder that is too deep for /proc/self/fd and getcwd. A rename during the climb is harmless, since
 * no rename gives anything below a folder a right that it lacked. */
#include "monitor/paths/folder_name.h"

#include "abi/settings.h"
#include "gate/call.h"
#include "monitor/core/procfs.h"
#include "monitor/paths/held_file.h"
#include "monitor/reports/decision.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#define STRIDE                                                                                               \
    "../../../../../../../../../../../.." /* less than PATH_MAX, also with the longest components */
#define STAND_IN "_"
#define STAND_INS_MAX                                                                                        \
    64 /* more than the components of any pattern, so a longer run would match no other rules */
#define BYTES_BETWEEN_TRIES 128 /* of the real name; a try to read it costs as much as several steps up */
#define TAIL_SIZE (NAME_SIZE - PATH_MAX - NAME_MAX - 8) /* leaves room for one more component */

/* The end of the name, which grows towards the start of `text`. */
struct tail {
    size_t start;
    size_t stand_ins; /* in a row, at the start */
    size_t unread;    /* bytes of the real name that have been found since the last try to read the rest */
    char text[TAIL_SIZE];
};

static bool prepend(struct tail *tail, const char *component)
{
    tail->unread += strlen(component) + 1;
    const bool alike =
        !policy_may_tell(policy_requested(), component) && !policy_may_tell(policy_requested(), STAND_IN);
    tail->stand_ins = alike ? tail->stand_ins + 1 : 0;
    component = alike ? STAND_IN : component;
    const size_t length = strlen(component);
    if (tail->stand_ins > STAND_INS_MAX || length >= tail->start)
        return tail->stand_ins > STAND_INS_MAX;
    tail->start -= length + 1;
    tail->text[tail->start] = '/';
    memcpy(tail->text + tail->start + 1, component, length);
    return true;
}

static bool identify(int32_t dir, const char *path, struct statx *status)
{
    return AS_MONITOR(SYS_statx, dir, path, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
                      STATX_INO | STATX_MNT_ID, status) == 0;
}

/* Opens the child's parent, and puts the name that the child has there in front of the tail. */
static bool climb(int32_t child, struct pin *parent, struct tail *tail)
{
    struct statx wanted = {0};
    struct statx found = {0};
    _Alignas(struct dirent64) char entries[2048];
    if (!identify(child, "", &wanted) ||
        open_own(parent, child, "..", (struct open_how){.flags = O_DIRECTORY}) < 0)
        return false;
    for (int64_t size; (size = AS_MONITOR(SYS_getdents64, parent->fd, entries, sizeof entries)) > 0;)
        for (const struct dirent64 *entry = (const void *)entries; (const char *)entry < entries + size;
             entry = (const void *)((const char *)entry + entry->d_reclen))
            if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
                !is_dots(entry->d_name, strlen(entry->d_name)) &&
                identify(parent->fd, entry->d_name, &found) && found.stx_ino == wanted.stx_ino &&
                found.stx_mnt_id == wanted.stx_mnt_id && found.stx_dev_major == wanted.stx_dev_major &&
                found.stx_dev_minor == wanted.stx_dev_minor)
                return prepend(tail, entry->d_name);
    return false;
}

/* Climbs in strides to a folder that can be named. If the rules are the same for all below that, no component
 * in between needs to be known. Returns -ENAMETOOLONG if they are not. */
static int64_t name_below_ancestor(int32_t fd, char name[NAME_SIZE])
{
    PIN(odd);
    PIN(even);
    int64_t length = -ENAMETOOLONG;
    for (bool is_odd = true; length == -ENAMETOOLONG; is_odd = !is_odd) {
        struct pin *ancestor = is_odd ? &odd : &even;
        pin_drop(ancestor);
        if (open_own(ancestor, fd, STRIDE, (struct open_how){.flags = O_PATH}) < 0)
            return length;
        fd = ancestor->fd;
        length = descriptor_name(fd, name);
    }
    return length < 0 || name[0] != '/' || policy_varies_below(policy_requested(), name, length)
               ? -ENAMETOOLONG
               : length +
                     (int64_t)format(name + length, NAME_SIZE - length, "%s" STAND_IN, length > 1 ? "/" : "");
}

static __attribute__((noinline)) int64_t name_by_search(int32_t fd, char name[NAME_SIZE])
{
    struct tail tail = {.start = TAIL_SIZE};
    PIN(odd);
    PIN(even);
    int64_t length = -ENAMETOOLONG;
    for (bool climbed = true; climbed && length == -ENAMETOOLONG;) {
        struct pin *parent = fd == odd.fd && odd.kind != PIN_NONE ? &even : &odd;
        pin_drop(parent);
        climbed = climb(fd, parent, &tail);
        fd = climbed ? parent->fd : fd;
        if (!climbed || tail.unread >= BYTES_BETWEEN_TRIES) {
            tail.unread = 0;
            length = descriptor_name(fd, name);
        }
    }
    if (length < 0)
        return length;
    memcpy(name + length, tail.text + tail.start, TAIL_SIZE - tail.start);
    length += (int64_t)(TAIL_SIZE - tail.start);
    name[length] = '\0';
    return length;
}

int64_t folder_name(int32_t fd, char name[NAME_SIZE])
{
    int64_t length = descriptor_name(fd, name);
    if (length == -ENAMETOOLONG)
        length = name_below_ancestor(fd, name);
    if (length == -ENAMETOOLONG)
        length = name_by_search(fd, name);
    return length > 0 && policy_behind_private(settings.requested, name) ? -EACCES : length;
}
