/* The calls that return a socket address. They are free, except in a run where the kernel knows a socket by
 * another address than the program does: the resolver, or a Unix socket under a mapped name. Then the address
 * is corrected in the program's memory, after the call. No decision rests on it. */
#include "gate/program.h"
#include "monitor/calls/address.h"
#include "monitor/calls/host_names.h"
#include "runtime/page.h"
#include "runtime/string.h"

#include <sys/un.h>

/* Under a private folder or a chroot, the kernel was given the host's name. Returns the new size, or 0. */
static socklen_t correct_path(struct sockaddr_un *address)
{
    char host[NAME_SIZE];
    host[sizeof address->sun_path] = '\0';
    memcpy(host, address->sun_path, sizeof address->sun_path);
    const char *seen = host[0] == '/' ? name_map_seen(host) : host;
    const size_t size = strlen(seen) + 1;
    if (size > sizeof address->sun_path || strncmp(seen, address->sun_path, sizeof address->sun_path) == 0)
        return 0;
    memset(address->sun_path, 0, sizeof address->sun_path);
    memcpy(address->sun_path, seen, size);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size);
}

/* `name` and `length` are where the kernel has put an address and its length. */
static void correct(int32_t fd, uint64_t name, uint64_t length, socklen_t room)
{
    struct sockaddr_storage address = {0};
    struct net_target target;
    socklen_t size = 0;
    if (!program_load(&size, length, sizeof size) || size > room || size > sizeof address ||
        !program_load(&address, name, size))
        return;
    const socklen_t corrected =
        address.ss_family == AF_UNIX ? correct_path((struct sockaddr_un *)&address) : 0;
    if (corrected != 0 && program_store(name, &address, lesser(greater(size, corrected), room)))
        program_store(length, &corrected, sizeof corrected);
    if (address_read(&(struct socket){.family = address.ss_family}, &address, size, &target) &&
        hosts_disguise_resolver(fd, &target)) {
        address_write(&address, &target);
        program_store(name, &address, size);
    }
}

static int64_t pass_and_correct(const struct call *call, uint64_t name, uint64_t length)
{
    socklen_t room = 0;
    const bool has_room = name != 0 && program_load(&room, length, sizeof room);
    const int64_t result = pass(call);
    if (result >= 0 && has_room)
        correct(int_arg(call, 0), name, length, room);
    return result;
}

int64_t sys_socket_name(const struct call *call)
{
    return pass_and_correct(call, call->arg[1], call->arg[2]);
}

int64_t sys_recvfrom(const struct call *call)
{
    return pass_and_correct(call, call->arg[4], call->arg[5]);
}

int64_t sys_recvmsg(const struct call *call)
{
    uint64_t name = 0;
    program_load(&name, call->arg[1] + offsetof(struct msghdr, msg_name), sizeof name);
    return pass_and_correct(call, name, call->arg[1] + offsetof(struct msghdr, msg_namelen));
}
