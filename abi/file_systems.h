/* The file systems from which code may stay mapped, instead of being copied.
 *
 * On each of these, this kernel alone enforces a file's owner and mode, stamps its change time and supplies
 * its pages. That is not so where a server or a daemon has a say (NFS, CIFS, 9p, FUSE), where owners and
 * modes are mount options (FAT), or where another file holds the data (eCryptfs). An overlay is as good as
 * its layers, which the command checks; see cli/profile/aliases.h. */
#ifndef LZBOX_ABI_FILE_SYSTEMS_H
#define LZBOX_ABI_FILE_SYSTEMS_H

#include <linux/magic.h>
#include <stdbool.h>
#include <stdint.h>

#define ZFS_MAGIC 0x2fc12fc1
#define BCACHEFS_MAGIC 0xca451a4e

/* `magic` is the f_type of statfs. */
static inline bool file_system_is_local(uint32_t magic)
{
    return magic == EXT4_SUPER_MAGIC || magic == XFS_SUPER_MAGIC || magic == BTRFS_SUPER_MAGIC ||
           magic == F2FS_SUPER_MAGIC || magic == ZFS_MAGIC || magic == BCACHEFS_MAGIC ||
           magic == TMPFS_MAGIC || magic == RAMFS_MAGIC || magic == SQUASHFS_MAGIC ||
           magic == EROFS_SUPER_MAGIC_V1 || magic == OVERLAYFS_SUPER_MAGIC;
}

#endif
