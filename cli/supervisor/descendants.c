#include "cli/supervisor/descendants.h"

#include "cli/base/process_status.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIST_MAX ((size_t)64 << 20)

typedef LIST_OF(pid_t) pid_list;

bool descendants_are_listed(void)
{
    return access("/proc/thread-self/children", R_OK) == 0;
}

static void add_threads_children(struct context *context, const char *thread, pid_list *found)
{
    text_buffer text = {0};
    if (read_regular_file(context, format(context, "%s/children", thread), LIST_MAX, &text, NULL) != NULL)
        return;
    char *at = text.items;
    for (pid_t child; (child = (pid_t)strtol(at, &at, 10)) > 0;)
        APPEND(context, found, child);
}

static void add_children(struct context *context, pid_t parent, pid_list *found)
{
    DIR *threads = opendir(format(context, "/proc/%d/task", parent));
    if (threads == NULL)
        return;
    for (const struct dirent *entry; (entry = readdir(threads)) != NULL;)
        if (entry->d_name[0] != '.')
            add_threads_children(context, format(context, "/proc/%d/task/%s", parent, entry->d_name), found);
    closedir(threads);
}

static bool is_descendant(pid_t pid)
{
    while (pid > 0 && pid != getpid()) {
        struct context context = {0};
        const char *status = process_status(&context, pid);
        pid = status != NULL ? (pid_t)status_number(status, "PPid", 0, 10) : 0;
        context_free(&context);
    }
    return pid > 0;
}

/* Its parent may have reaped the process, and its number may now be an outsider's. The pidfd holds on to the
 * process whose ancestry is then checked. */
static void signal_if_descendant(pid_t pid, int number)
{
    const int process = pidfd_open(pid, 0);
    if (process < 0)
        return;
    /* Under hidepid, /proc may not show even a child. */
    if (waitid(P_PIDFD, (id_t)process, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 ||
        is_descendant(pid))
        pidfd_send_signal(process, number, NULL, 0);
    close(process);
}

void descendants_signal(int number)
{
    struct context context = {0};
    pid_list found = {0};
    add_threads_children(&context, format(&context, "/proc/self/task/%d", getpid()), &found);
    /* Only the main thread has children and reaps them, so for that thread their numbers are safe. Killing
     * them at once leaves little time to one that keeps forking and exiting. */
    const bool kills_at_once = number == SIGKILL && gettid() == getpid();
    for (size_t i = 0; kills_at_once && i < found.count; i++)
        kill(found.items[i], SIGKILL);
    for (size_t i = 0; i < found.count; i++)
        add_children(&context, found.items[i], &found);
    for (size_t i = found.count; i > 0; i--)
        signal_if_descendant(found.items[i - 1], number);
    context_free(&context);
}
