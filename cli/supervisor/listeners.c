#include "cli/supervisor/listeners.h"

#include "policy/policy.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FIRST_CAPACITY 256

static bool append(struct listeners *list, const struct listener *listener)
{
    if (list->count == list->capacity) {
        const size_t capacity = list->capacity > 0 ? 2 * list->capacity : FIRST_CAPACITY;
        struct listener *items = reallocarray(list->items, capacity, sizeof *items);
        if (items == NULL)
            return false;
        *list = (struct listeners){items, list->count, capacity};
    }
    list->items[list->count++] = *listener;
    return true;
}

static struct listener *find(const struct listeners *list, const struct listener *listener)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].inode == listener->inode && list->items[i].port == listener->port &&
            memcmp(list->items[i].address, listener->address, sizeof listener->address) == 0)
            return &list->items[i];
    return NULL;
}

/* A line has the fields: slot, ADDRESS:PORT, peer, state, five others, and the inode. The address is printed
 * as 32-bit words in the machine's byte order. Returns the state. */
static uint64_t read_line(char *line, struct listener *listener)
{
    char *fields[10];
    char *place = NULL;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if ((fields[i] = strtok_r(i == 0 ? line : NULL, " ", &place)) == NULL)
            return 0;
    const size_t words = strcspn(fields[1], ":") / 8;
    if (words != 1 && words != 4)
        return 0;
    *listener = (struct listener){NET_IPV4_ANY, (uint16_t)strtoul(fields[1] + 8 * words + 1, NULL, 16),
                                  strtoull(fields[9], NULL, 10), .dual_stack = true};
    for (size_t i = 0; i < words; i++) {
        char digits[9] = "";
        memcpy(digits, fields[1] + 8 * i, 8);
        const uint32_t word = (uint32_t)strtoul(digits, NULL, 16);
        memcpy(listener->address + sizeof listener->address - (words - i) * sizeof word, &word, sizeof word);
    }
    return strtoul(fields[3], NULL, 16);
}

/* The kernel lists the listening sockets first. */
static bool read_table(const char *path, struct listeners *list)
{
    char line[256];
    struct listener listener;
    FILE *table = fopen(path, "re");
    if (table == NULL)
        return false;
    bool complete = fgets(line, sizeof line, table) != NULL;
    while (complete && fgets(line, sizeof line, table) != NULL && read_line(line, &listener) == TCP_LISTEN)
        complete = append(list, &listener);
    complete = complete && !ferror(table);
    fclose(table);
    return complete;
}

/* The caller frees the items, also after a failure. A kernel without IPv6 lacks the second table. */
static bool read_all(struct listeners *list)
{
    return read_table("/proc/self/net/tcp", list) &&
           (read_table("/proc/self/net/tcp6", list) || errno == ENOENT);
}

static void forget_closed(struct listeners *own)
{
    struct listeners all = {0};
    if (read_all(&all)) {
        size_t kept = 0;
        for (size_t i = 0; i < own->count; i++)
            if (find(&all, &own->items[i]) != NULL)
                own->items[kept++] = own->items[i];
        own->count = kept;
    }
    free(all.items);
}

void listeners_add(struct listeners *own, const struct listener *listener)
{
    struct listener *known = find(own, listener);
    if (known != NULL) {
        *known = *listener;
        return;
    }
    if (own->count > 0 && own->count == own->capacity)
        forget_closed(own);
    append(own, listener);
}

void listeners_add_inherited(struct listeners *own, const inherited_list *inherited)
{
    for (size_t i = 0; i < inherited->count; i++) {
        union {
            struct sockaddr any;
            struct sockaddr_in ipv4;
            struct sockaddr_in6 ipv6;
        } name = {0};
        struct stat status;
        const int fd = inherited->items[i].fd;
        if (getsockname(fd, &name.any, &(socklen_t){sizeof name}) != 0 || fstat(fd, &status) != 0)
            continue;
        int ipv6_only = 0;
        getsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &ipv6_only, &(socklen_t){sizeof ipv6_only});
        struct listener listener = {NET_IPV4_ANY, ntohs(name.ipv4.sin_port), status.st_ino, ipv6_only == 0};
        if (name.any.sa_family == AF_INET6)
            memcpy(listener.address, &name.ipv6.sin6_addr, sizeof listener.address);
        else
            memcpy(listener.address + NET_IPV4_OFFSET, &name.ipv4.sin_addr, sizeof name.ipv4.sin_addr);
        append(own, &listener);
    }
}

static bool could_take(const struct listener *listener, const uint8_t address[16], uint16_t port)
{
    static const uint8_t ipv4_any[16] = NET_IPV4_ANY;
    static const uint8_t ipv6_any[16];
    const bool is_ipv4 = memcmp(address, ipv4_any, NET_IPV4_OFFSET) == 0;
    return listener->port == port && (memcmp(listener->address, address, sizeof ipv4_any) == 0 ||
                                      (memcmp(listener->address, ipv6_any, sizeof ipv6_any) == 0 &&
                                       (!is_ipv4 || listener->dual_stack)) ||
                                      (is_ipv4 && memcmp(listener->address, ipv4_any, sizeof ipv4_any) == 0));
}

/* The kernel's table can skip a line while sockets close, and the program can bring that about. So only a
 * listener that really takes the address counts as the sandbox's, since that keeps outsiders from binding it.
 * The table does not show IPV6_V6ONLY, so an outsider at [::] counts for IPv4 too. */
enum network_answer listeners_check(const struct listeners *own, const uint8_t address[16], uint16_t port)
{
    struct listeners all = {0};
    enum network_answer answer =
        policy_is_loopback(address) && read_all(&all) ? NETWORK_NO_LISTENER : NETWORK_DENIED;
    for (size_t i = 0; i < all.count && answer != NETWORK_DENIED; i++) {
        if (!could_take(&all.items[i], address, port))
            continue;
        const struct listener *known = find(own, &all.items[i]);
        if (known == NULL)
            answer = NETWORK_DENIED;
        else if (could_take(known, address, port))
            answer = NETWORK_ALLOWED;
    }
    free(all.items);
    return answer;
}
