/* Children, threads and pages for the behaviour tests. */
#include "tests/behaviour/support/behaviour.h"

int wait_status(pid_t child)
{
    int status;
    CHECK(child > 0);
    CHECK(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child);
    return status;
}

int in_child(void (*body)(void))
{
    pid_t child = fork();
    if (child == 0) {
        body();
        finish();
    }
    return wait_status(child);
}

long execute(const char *path, const char *const argv[], const char *const envp[])
{
    return syscall(SYS_execve, path, argv, envp);
}

pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

void *join_thread(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

void wait_until_asleep(pid_t tid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/stat", tid);
    for (;;) {
        char line[128] = "";
        read_file(path, line, sizeof line - 1);
        if (strstr(line, ") S "))
            return;
        usleep(50);
    }
}

void *map_pages(size_t count, int protection)
{
    void *pages = mmap(NULL, count * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    return pages;
}
