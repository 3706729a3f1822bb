#include "cli/supervisor/resolver.h"

#include "cli/profile/host_rule.h"
#include "cli/supervisor/dns.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <resolv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_THREADS 64 /* one for each query or connection in progress */
#define PORT_TRIES 64
#define IDLE_SECONDS 10 /* after which a TCP connection is closed */

struct job {
    struct resolver *resolver;
    int connection; /* -1 for a datagram */
    struct sockaddr_in sender;
    size_t size; /* of the query */
    uint8_t query[NS_MAXMSG];
    char name[NS_MAXDNAME]; /* under which the addresses go into the book */
    uint8_t reply[NS_INT16SZ + NS_MAXMSG];
};

static bool bind_both(struct resolver *resolver)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    resolver->tcp = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    resolver->udp = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* IP_FREEBIND lets the program start where loopback is down. */
    const int on = 1;
    if (setsockopt(resolver->tcp, IPPROTO_IP, IP_FREEBIND, &on, sizeof on) == 0 &&
        setsockopt(resolver->udp, IPPROTO_IP, IP_FREEBIND, &on, sizeof on) == 0 &&
        bind(resolver->tcp, (struct sockaddr *)&address, length) == 0 &&
        getsockname(resolver->tcp, (struct sockaddr *)&address, &length) == 0 &&
        bind(resolver->udp, (struct sockaddr *)&address, length) == 0 &&
        listen(resolver->tcp, MAX_THREADS) == 0) {
        resolver->port = ntohs(address.sin_port);
        return true;
    }
    const int error = errno;
    close(resolver->tcp);
    close(resolver->udp);
    errno = error;
    return false;
}

bool resolver_open(struct context *context, struct resolver *resolver, struct rules *rules, bool permissive)
{
    *resolver = (struct resolver){rules, permissive, .book.lock = PTHREAD_MUTEX_INITIALIZER};
    for (int tries = 1; !bind_both(resolver); tries++)
        if (errno != EADDRINUSE || tries == PORT_TRIES)
            return FAIL(context, NULL, "cannot open a loopback port to resolve host names: %s",
                        strerror(errno));
    /* Landlock and the filter of UDP sockets need these. */
    for (enum net_kind kind = NET_TCP; kind <= NET_UDP; kind++)
        APPEND(context, &rules->addresses,
               (struct address_rule){{NET_CONNECT, (uint8_t)kind, .prefix = 128, .low_port = resolver->port,
                                      .high_port = resolver->port, .address = NET_IPV4_LOOPBACK},
                                     .origin.name = "lzbox's resolver"});
    return true;
}

/* The port is not known yet. A denial suggests all ports, since the user wants the next run to work. Under
 * --permissive the connection will be reported too, so the lookup asks only for port 0, which allows no more.
 */
static void report(struct resolver *resolver, const char *name)
{
    const enum record_outcome outcome = resolver->permissive ? OUTCOME_PERMITTED : OUTCOME_DENIED;
    const char *port = resolver->permissive ? "0" : "*";
    struct record record = {outcome, .op = OP_CONNECT, .pid = resolver->asker, .call = NO_CALL};
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/comm", record.pid);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && read(fd, record.program, sizeof record.program - 1) > 0)
        record.program[strcspn(record.program, "\n")] = '\0';
    if (fd >= 0)
        close(fd);
    record.length = (uint32_t)snprintf(record.target, sizeof record.target, "tcp:%s:%s", name, port);
    reports_take(resolver->reports, &record, sizeof record);
}

static bool has_suffix(const char *name, const char *suffix)
{
    const size_t extra = strlen(name) - strlen(suffix);
    return strlen(name) > strlen(suffix) && name[extra - 1] == '.' && strcasecmp(name + extra, suffix) == 0;
}

/* A resolver tries each search domain after the name that it was given. Cuts the longest one off. */
static void remove_search_domain(const struct __res_state *state, char *name)
{
    size_t longest = 0;
    for (char *const *domain = state->dnsrch; *domain != NULL; domain++) {
        char plain[NS_MAXDNAME];
        snprintf(plain, sizeof plain, "%s", *domain);
        if (host_name_normalise(plain, false) == NULL && has_suffix(name, plain) && strlen(plain) >= longest)
            longest = strlen(plain) + 1;
    }
    name[strlen(name) - longest] = '\0';
}

static const struct address_rule *covering_rule(const struct rules *rules, const char *name)
{
    const struct address_rule *found = NULL;
    for (size_t i = 0; i < rules->hosts.count; i++)
        if (host_rule_covers(&rules->hosts.items[i], name) && (found == NULL || found->name[0] == '*'))
            found = &rules->hosts.items[i];
    return found;
}

static void server_address(const struct __res_state *state, int index, uint8_t address[16])
{
    const struct sockaddr_in6 *ipv6 = state->_u._ext.nsaddrs[index];
    memcpy(address, (uint8_t[16])NET_IPV4_ANY, NET_IPV4_OFFSET);
    memcpy(address + NET_IPV4_OFFSET, &state->nsaddr_list[index].sin_addr, sizeof(struct in_addr));
    if (ipv6 != NULL && ipv6->sin6_family == AF_INET6)
        memcpy(address, &ipv6->sin6_addr, sizeof ipv6->sin6_addr);
}

bool resolver_is_machines_server(const uint8_t address[16])
{
    struct __res_state state = {0};
    bool listed = false;
    if (res_ninit(&state) != 0)
        return false;
    for (int i = 0; i < state.nscount; i++) {
        uint8_t server[16];
        server_address(&state, i, server);
        listed = listed || memcmp(server, address, sizeof server) == 0;
    }
    res_nclose(&state);
    return listed;
}

/* True if the rules would let the program ask the machine's name server itself, as `dns` does. */
static bool may_ask_anything(const struct rules *rules, const struct __res_state *state)
{
    uint8_t server[16];
    server_address(state, 0, server);
    for (size_t i = 0; i < rules->addresses.count; i++) {
        const struct policy_address *rule = &rules->addresses.items[i].address;
        if (rule->op == NET_CONNECT && rule->kind == NET_UDP && rule->low_port <= NS_DEFAULTPORT &&
            rule->high_port >= NS_DEFAULTPORT && policy_rule_covers(rule, server))
            return true;
    }
    return false;
}

/* Programs look up their own machine and the names of their peers unasked, and do well without. */
static bool is_idle_question(const char *name)
{
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own - 1);
    return has_suffix(name, "arpa") || strcasecmp(name, own) == 0 || strcmp(name, "localhost") == 0;
}

/* Sets the name for the book, and returns whether the question may leave the machine. */
static bool admit(struct job *job, const struct __res_state *state, char *asked)
{
    struct resolver *resolver = job->resolver;
    const bool valid = host_name_normalise(asked, false) == NULL;
    snprintf(job->name, sizeof job->name, "%s", asked);
    if (valid && covering_rule(resolver->rules, asked) != NULL)
        return true;
    remove_search_domain(state, job->name);
    const struct address_rule *rule = valid ? covering_rule(resolver->rules, job->name) : NULL;
    const bool anything = may_ask_anything(resolver->rules, state);
    if (rule == NULL && !anything && !is_idle_question(job->name) && (valid || !resolver->permissive))
        report(resolver, job->name);
    if (!valid)
        job->name[0] = '\0';
    /* Under a pattern the program chooses a part of the name, which is meant only for that domain's servers.
     */
    return anything || resolver->permissive || (rule != NULL && rule->name[0] != '*');
}

static void enter_address(void *argument, const uint8_t address[16])
{
    struct job *job = argument;
    if (job->name[0] != '\0')
        address_book_add(&job->resolver->book, address, job->name);
}

static size_t forward(struct job *job, struct __res_state *state, const struct dns_query *query,
                      uint8_t *reply)
{
    uint8_t own[NS_PACKETSZ];
    int size =
        res_nmkquery(state, ns_o_query, query->name, ns_c_in, query->type, NULL, 0, NULL, own, sizeof own);
    if (size > 0)
        size = res_nsend(state, own, size, reply, NS_MAXMSG);
    if (size < 0 || size > NS_MAXMSG || !dns_adopt_reply(query, reply, (size_t)size))
        return dns_write_empty(query, ns_r_servfail, false, reply);
    dns_each_address(reply, (size_t)size, enter_address, job);
    return job->connection < 0 && size > NS_PACKETSZ ? dns_write_empty(query, ns_r_noerror, true, reply)
                                                     : (size_t)size;
}

/* Returns the length of the reply, or 0 if there is to be none. resolv.conf is read anew for each query. */
static size_t answer(struct job *job, uint8_t *reply)
{
    struct dns_query query;
    struct __res_state state = {0};
    if (!dns_read_query(job->query, job->size, &query))
        return 0;
    if (res_ninit(&state) != 0)
        return dns_write_empty(&query, ns_r_servfail, false, reply);
    const size_t size = admit(job, &state, query.name) ? forward(job, &state, &query, reply)
                                                       : dns_write_empty(&query, ns_r_nxdomain, false, reply);
    res_nclose(&state);
    return size;
}

/* On TCP, each message follows its length. */
static void serve_connection(struct job *job)
{
    const struct timeval patience = {.tv_sec = IDLE_SECONDS};
    setsockopt(job->connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(job->connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    for (uint16_t length = 0; recv(job->connection, &length, sizeof length, MSG_WAITALL) == sizeof length;) {
        job->size = ntohs(length);
        if (job->size == 0 || recv(job->connection, job->query, job->size, MSG_WAITALL) != (ssize_t)job->size)
            break;
        const size_t size = answer(job, job->reply + sizeof length);
        length = htons((uint16_t)size);
        memcpy(job->reply, &length, sizeof length);
        if (size == 0 || send(job->connection, job->reply, sizeof length + size, MSG_NOSIGNAL) < 0)
            break;
    }
    close(job->connection);
}

static void *run_job(void *argument)
{
    struct job *job = argument;
    if (job->connection >= 0) {
        serve_connection(job);
    } else {
        const size_t size = answer(job, job->reply);
        if (size > 0)
            sendto(job->resolver->udp, job->reply, size, 0, (struct sockaddr *)&job->sender,
                   sizeof job->sender);
    }
    sem_post(&job->resolver->free_threads);
    free(job);
    return NULL;
}

static void wait_for_job(struct resolver *resolver, struct job *job)
{
    job->resolver = resolver;
    for (ssize_t size = -1; (job->connection = accept4(resolver->tcp, NULL, NULL, SOCK_CLOEXEC)) < 0;) {
        size = recvfrom(resolver->udp, job->query, sizeof job->query, 0, (struct sockaddr *)&job->sender,
                        &(socklen_t){sizeof job->sender});
        job->size = (size_t)size;
        if (size >= 0)
            return;
        poll((struct pollfd[]){{resolver->udp, POLLIN, 0}, {resolver->tcp, POLLIN, 0}}, 2, -1);
    }
}

/* A slow name server must not hold up the answers for other names, so each job has a thread. */
static void *take_jobs(void *argument)
{
    struct resolver *resolver = argument;
    for (struct job *job = NULL; (job = malloc(sizeof *job)) != NULL;) {
        pthread_t thread;
        while (sem_wait(&resolver->free_threads) != 0)
            continue;
        wait_for_job(resolver, job);
        if (pthread_create(&thread, NULL, run_job, job) == 0)
            pthread_detach(thread);
        else
            run_job(job);
    }
    return NULL;
}

bool resolver_start(struct context *context, struct resolver *resolver, struct reports *reports)
{
    pthread_t thread;
    resolver->reports = reports;
    sem_init(&resolver->free_threads, 0, MAX_THREADS);
    const int error = pthread_create(&thread, NULL, take_jobs, resolver);
    return error == 0 || FAIL(context, NULL, "cannot start the resolver: %s", strerror(error));
}
