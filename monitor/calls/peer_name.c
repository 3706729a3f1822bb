/* The calls that return a socket address. They are free, except in a run where the kernel knows some peer by
 * another address than the program does. Then the address is corrected in the program's memory, after the
 * call. No decision rests on it. */
#include "gate/program.h"
#include "monitor/calls/address.h"
#include "monitor/calls/host_names.h"

#include <netinet/in.h>

/* `name` and `length` are where the kernel has put an address and its length. */
static void correct(int32_t fd, uint64_t name, uint64_t length, socklen_t room)
{
    struct sockaddr_storage address = {0};
    struct net_target target;
    socklen_t size = 0;
    if (!program_load(&size, length, sizeof size) || size > room || size > sizeof address ||
        !program_load(&address, name, size))
        return;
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
