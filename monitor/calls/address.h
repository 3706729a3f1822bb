/* Judges a socket address as the kernel will read it on that very socket. */
#ifndef LZBOX_MONITOR_CALLS_ADDRESS_H
#define LZBOX_MONITOR_CALLS_ADDRESS_H

#include "monitor/paths/held_file.h"

#include <sys/socket.h>

struct address {
    int32_t socket;  /* the descriptor for the call, which may be a copy of the program's */
    uint32_t length; /* of the checked address; 0 if the call is to have none */
    struct pin pin;
    struct held_file file; /* a Unix socket's, or its parent */
};

static inline void address_drop(struct address *address)
{
    pin_drop(&address->pin);
    held_drop(&address->file);
}

/* Declares an address that ends with its scope. */
#define ADDRESS(name)                                                                                        \
    __attribute__((cleanup(address_drop))) struct address name;                                              \
    (name).pin.kind = (name).file.pin.kind = PIN_NONE;                                                       \
    (name).pin.listed = (name).file.pin.listed = false

enum address_use { ADDRESS_CALL, ADDRESS_SEND, ADDRESS_FAST_OPEN };

/* Copies the program's address to `checked`, and judges it. Returns 0 or a negative errno. */
int64_t address_check(struct address *address, enum net_op op, int32_t fd, struct sockaddr_storage *checked,
                      uint64_t from, int32_t length, enum address_use use);

/* listen binds a socket that is not bound yet. */
int64_t address_check_listen(struct address *address, int32_t fd);

/* False for a socket that is neither TCP nor UDP. */
bool internet_kind(int32_t family, int32_t type, int32_t protocol, enum net_kind *kind);

/* The decision on every address at once, which the rule `any` allows. */
enum decision address_decide_any(enum net_op op);

int64_t address_require_family(int32_t family);

#endif
