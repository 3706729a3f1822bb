#include "cli/launch/capabilities.h"

#include "cli/profile/suggestion.h"

#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <strings.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *const names[] = {
    [CAP_CHOWN] = "chown",
    [CAP_DAC_OVERRIDE] = "dac_override",
    [CAP_DAC_READ_SEARCH] = "dac_read_search",
    [CAP_FOWNER] = "fowner",
    [CAP_FSETID] = "fsetid",
    [CAP_KILL] = "kill",
    [CAP_SETGID] = "setgid",
    [CAP_SETUID] = "setuid",
    [CAP_SETPCAP] = "setpcap",
    [CAP_LINUX_IMMUTABLE] = "linux_immutable",
    [CAP_NET_BIND_SERVICE] = "net_bind_service",
    [CAP_NET_BROADCAST] = "net_broadcast",
    [CAP_NET_ADMIN] = "net_admin",
    [CAP_NET_RAW] = "net_raw",
    [CAP_IPC_LOCK] = "ipc_lock",
    [CAP_IPC_OWNER] = "ipc_owner",
    [CAP_SYS_MODULE] = "sys_module",
    [CAP_SYS_RAWIO] = "sys_rawio",
    [CAP_SYS_CHROOT] = "sys_chroot",
    [CAP_SYS_PTRACE] = "sys_ptrace",
    [CAP_SYS_PACCT] = "sys_pacct",
    [CAP_SYS_ADMIN] = "sys_admin",
    [CAP_SYS_BOOT] = "sys_boot",
    [CAP_SYS_NICE] = "sys_nice",
    [CAP_SYS_RESOURCE] = "sys_resource",
    [CAP_SYS_TIME] = "sys_time",
    [CAP_SYS_TTY_CONFIG] = "sys_tty_config",
    [CAP_MKNOD] = "mknod",
    [CAP_LEASE] = "lease",
    [CAP_AUDIT_WRITE] = "audit_write",
    [CAP_AUDIT_CONTROL] = "audit_control",
    [CAP_SETFCAP] = "setfcap",
    [CAP_MAC_OVERRIDE] = "mac_override",
    [CAP_MAC_ADMIN] = "mac_admin",
    [CAP_SYSLOG] = "syslog",
    [CAP_WAKE_ALARM] = "wake_alarm",
    [CAP_BLOCK_SUSPEND] = "block_suspend",
    [CAP_AUDIT_READ] = "audit_read",
    [CAP_PERFMON] = "perfmon",
    [CAP_BPF] = "bpf",
    [CAP_CHECKPOINT_RESTORE] = "checkpoint_restore",
};

const char *capability_name(uint32_t number)
{
    return number < sizeof names / sizeof names[0] ? names[number] : NULL;
}

bool capabilities_add(struct context *context, const struct entry *entry, uint64_t *kept)
{
    const char *name = entry->text + (strncasecmp(entry->text, "cap_", 4) == 0 ? 4 : 0);
    if (strcasecmp(name, "all") == 0) {
        *kept = UINT64_MAX;
        return true;
    }
    struct suggestion suggestion = {.wrong = name};
    suggestion_offer(&suggestion, "all");
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (strcasecmp(name, names[i]) == 0) {
            *kept |= UINT64_C(1) << i;
            return true;
        }
        suggestion_offer(&suggestion, names[i]);
    }
    return FAIL(context, &entry->origin, "unknown capability '%s'%s", entry->text,
                suggestion_hint(context, &suggestion));
}

/* Goes on until the kernel knows no more, so that it also drops those that are newer than the table. */
static bool restrict_bounding_set(struct context *context, uint64_t kept)
{
    for (uint64_t number = 0; number < 64; number++) {
        if ((kept >> number & 1) != 0 || prctl(PR_CAPBSET_DROP, number, 0, 0, 0) == 0)
            continue;
        return errno == EINVAL ||
               FAIL(context, NULL, "cannot drop capabilities: PR_CAPBSET_DROP: %s", strerror(errno));
    }
    return true;
}

/* Without CAP_SETPCAP the bounding set cannot shrink. It need not: under no_new_privs no execve adds to the
 * permitted set. The kernel trims the ambient set to the permitted and inheritable ones by itself. */
bool capabilities_restrict(struct context *context, uint64_t kept)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    if (syscall(SYS_capget, &header, sets) != 0)
        return FAIL(context, NULL, "cannot drop capabilities: capget: %s", strerror(errno));
    if ((sets[0].effective & CAP_TO_MASK(CAP_SETPCAP)) != 0 && !restrict_bounding_set(context, kept))
        return false;

    uint32_t dropped = 0;
    for (size_t i = 0; i < _LINUX_CAPABILITY_U32S_3; i++) {
        const uint32_t mask = (uint32_t)(kept >> (32 * i));
        dropped |= (sets[i].permitted | sets[i].inheritable) & ~mask;
        sets[i].effective &= mask;
        sets[i].permitted &= mask;
        sets[i].inheritable &= mask;
    }
    return dropped == 0 || syscall(SYS_capset, &header, sets) == 0 ||
           FAIL(context, NULL, "cannot drop capabilities: capset: %s", strerror(errno));
}

uint64_t capabilities_held(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capget, &header, sets) != 0 ? UINT64_MAX
                                                   : (uint64_t)sets[1].permitted << 32 | sets[0].permitted;
}
