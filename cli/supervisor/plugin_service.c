#include "cli/supervisor/plugin_service.h"

#include "cli/profile/path.h"
#include "cli/supervisor/liveness.h"
#include "cli/supervisor/plugin_file.h"
#include "cli/supervisor/report_file.h"
#include "runtime/page.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAPING_DELAY_US 20000
#define SERVER_STACK_SIZE ((size_t)256 << 10)

/* The thread that serves one channel. */
struct server {
    struct plugin_service *service;
    struct file_channel *channel;
    _Atomic bool is_taken;
    _Atomic bool is_live; /* it serves a process that has neither ended nor run another program */
    bool inherits;        /* it keeps the descriptors of the thread that starts it */
    sem_t has_table;
    int error; /* with which it has failed to get a table */
};

struct plugin_service {
    struct file_scope scope;
    int channels_file;    /* -1 if no plugin has files */
    pthread_mutex_t lock; /* keeps a server from being retired while its channel changes hands */
    struct server servers[CHANNELS_MAX];
};

static void wake(struct file_channel *channel)
{
    syscall(SYS_futex, &channel->turn, FUTEX_WAKE, INT32_MAX, NULL);
}

/* Unlike unshare, close_range passes the filters of containers. The first three descriptors are taken so that
 * a plugin's file is never mistaken for its standard output. */
static bool take_table(bool inherits)
{
    if (close_range(inherits ? UINT32_MAX : 0, UINT32_MAX, CLOSE_RANGE_UNSHARE) != 0)
        return false;
    return inherits || (open("/dev/null", O_RDWR) == 0 && dup(0) == 1 && dup(0) == 2);
}

static int64_t start_server(struct plugin_service *service, int32_t pid, bool inherits);

static void *serve(void *argument)
{
    static const struct timespec patience = {.tv_sec = 1};
    struct server *server = argument;
    struct file_channel *channel = server->channel;
    const bool has_table = take_table(server->inherits);
    server->error = has_table ? 0 : errno;
    sem_post(&server->has_table);
    while (has_table && server->is_live) {
        const uint32_t turn = channel->turn;
        if (turn % 2 == 0) {
            syscall(SYS_futex, &channel->turn, FUTEX_WAIT, turn, &patience);
            continue;
        }
        channel->result = channel->number == SYS_fork ? start_server(server->service, channel->owner, true)
                                                      : plugin_file_call(&server->service->scope, channel);
        channel->turn++;
        wake(channel);
    }
    if (has_table)
        server->is_taken = false;
    return NULL;
}

/* Returns the index of its channel, or a negative errno. */
static int64_t start_server(struct plugin_service *service, int32_t pid, bool inherits)
{
    struct server *server = service->servers;
    while (server < service->servers + CHANNELS_MAX && atomic_exchange(&server->is_taken, true))
        server++;
    if (server == service->servers + CHANNELS_MAX)
        return -ENFILE;
    server->inherits = inherits;
    server->channel->turn = 0;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SERVER_STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_mutex_lock(&service->lock);
    server->channel->owner = pid;
    server->is_live = true;
    int error = pthread_create(&thread, &attributes, serve, server);
    while (error == 0 && sem_wait(&server->has_table) != 0)
        continue;
    error = error != 0 ? error : server->error;
    if (error != 0)
        server->is_taken = server->is_live = false;
    pthread_mutex_unlock(&service->lock);
    pthread_attr_destroy(&attributes);
    return error != 0 ? -error : server - service->servers;
}

/* Retires the servers of the process `pid`, or with 0 those of every process that has ended. */
static void retire_servers(struct plugin_service *service, int32_t pid)
{
    pthread_mutex_lock(&service->lock);
    for (struct server *server = service->servers; server < service->servers + CHANNELS_MAX; server++) {
        const int32_t owner = server->is_live ? server->channel->owner : 0;
        if (server->is_live &&
            (pid != 0 ? owner == pid : process_has_ended(owner) && owner == server->channel->owner)) {
            server->is_live = false;
            wake(server->channel);
        }
    }
    pthread_mutex_unlock(&service->lock);
}

static _Noreturn void *reap(void *service)
{
    for (;; usleep(REAPING_DELAY_US))
        retire_servers(service, 0);
}

static bool start(struct context *context, void *state, struct ring *ring, struct reports *reports)
{
    (void)ring, (void)reports;
    struct plugin_service *service = state;
    if (service->channels_file < 0)
        return true;
    struct file_channel *channels = mmap(NULL, CHANNELS_MAX * sizeof *channels, PROT_READ | PROT_WRITE,
                                         MAP_SHARED, service->channels_file, 0);
    for (size_t i = 0; i < CHANNELS_MAX && channels != MAP_FAILED; i++) {
        service->servers[i].service = service;
        service->servers[i].channel = &channels[i];
        sem_init(&service->servers[i].has_table, 0, 0);
    }
    pthread_t thread;
    const int error = channels == MAP_FAILED ? errno : pthread_create(&thread, NULL, reap, service);
    return error == 0 || FAIL(context, NULL, "cannot hold the plugins' files: %s", strerror(error));
}

static int64_t answer(void *state, void *bytes, size_t size)
{
    struct plugin_service *service = state;
    const struct plugin_request *request = bytes;
    if (size != sizeof *request || request->pid <= 0)
        return -EINVAL;
    if (request->question == PLUGIN_HAS_ENDED)
        return process_has_ended(request->pid);
    if (service->channels_file < 0)
        return -EINVAL;
    retire_servers(service, request->pid);
    return start_server(service, request->pid, false);
}

/* Returns a descriptor of at least `size` bytes: of the file at `path`, or of fresh memory if that is NULL.
 */
static int open_shared(struct context *context, const char *path, size_t size, struct rules *rules,
                       const inherited_list *inherited)
{
    const int fd = path != NULL ? open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600)
                                : memfd_create("lzbox-plugin", MFD_CLOEXEC);
    struct stat status;
    /* Unlike ftruncate, this cannot shrink a file that another sandbox has just made larger. */
    if (fd < 0 || fstat(fd, &status) != 0 ||
        ((size_t)status.st_size < size && fallocate(fd, 0, (off_t)size - 1, 1) != 0)) {
        set_error(context, NULL, "cannot share a plugin's memory%s%s: %s", path != NULL ? " in " : "",
                  path != NULL ? path : "", strerror(errno));
        return -1;
    }
    /* As with a report, the program must have no second name for the file, and no descriptor. */
    const int checked =
        path != NULL ? report_file_open(context, "shared memory", path, false, inherited, rules) : dup(fd);
    return checked >= 0 && close(checked) == 0 ? fd : -1;
}

bool plugin_service_add(struct context *context, struct plan *plan, bool keys,
                        struct supervision *supervision)
{
    const struct plugin_needs *needs = &plan->plugin_needs;
    if (!needs->has_supervisor)
        return true;
    struct plugin_service *service = allocate(context, sizeof *service);
    service->scope =
        (struct file_scope){path_absolute(context, NULL, NULL, "."), keys ? NULL : &needs->paths};
    service->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    service->channels_file =
        !plan->hooks->uses_files
            ? -1
            : open_shared(context, NULL, CHANNELS_MAX * sizeof(struct file_channel), NULL, NULL);
    APPEND(context, &supervision->shared_files, service->channels_file);
    for (uint32_t i = 0; i < plan->hooks->plugin_count; i++) {
        const size_t size = page_up(plan->hooks->plugins[i].self.shared_size);
        const int fd =
            size != 0 ? open_shared(context, needs->shared[i], size, &plan->rules, &supervision->inherited)
                      : -1;
        APPEND(context, &supervision->shared_files, fd);
    }
    APPEND(context, &supervision->services, (struct service){service, start, REQUEST_PLUGIN, answer, NULL});
    return context->error == NULL;
}
