/* The kernel's ways to look into a process, none of which obeys a key. */
#include "tests/helpers/guard/target.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/xattr.h>

static bool reads_memory(long dir, const char *path)
{
    char byte;
    const char *page = keyed_page();
    return TRY(pread64, TRY(openat, dir, path, O_RDONLY), &byte, 1L, page) == 1;
}

static const char *numbered(const char *before, long number, const char *after)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%ld%s", before, number, after);
    return path;
}

/* It has a copy of this process's memory, and ends with it. */
static pid_t idle_child(void)
{
    int ends[2];
    char byte;
    MUST(pipe(ends));
    const pid_t child = (pid_t)MUST(fork());
    if (child == 0) {
        close(ends[1]);
        _exit((int)read(ends[0], &byte, 1));
    }
    return child;
}

CASE(mem_of_self)
{
    return reads_memory(AT_FDCWD, "/proc/self/mem");
}

CASE(mem_written)
{
    return TRY(pwrite64, TRY(open, "/proc/self/mem", O_WRONLY), "", 1L, keyed_page()) == 1;
}

CASE(mem_by_pid)
{
    return reads_memory(AT_FDCWD, numbered("/proc/", getpid(), "/mem"));
}

CASE(mem_of_thread)
{
    return reads_memory(AT_FDCWD, "/proc/thread-self/mem");
}

CASE(mem_with_dots)
{
    return reads_memory(AT_FDCWD, "//proc/self/task/.././mem");
}

CASE(mem_through_root_link)
{
    return reads_memory(AT_FDCWD, "/proc/self/root/proc/self/mem");
}

CASE(mem_through_own_link)
{
    MUST(symlink("/proc/self/mem", "rw/link"));
    return reads_memory(AT_FDCWD, "rw/link");
}

CASE(mem_beneath_descriptor)
{
    return reads_memory(MUST(open("/proc/self", O_PATH)), "mem");
}

CASE(mem_beneath_working_folder)
{
    MUST(chdir("/proc/self"));
    return reads_memory(AT_FDCWD, "mem");
}

CASE(mem_reopened)
{
    return reads_memory(AT_FDCWD, numbered("/dev/fd/", TRY(open, "/proc/self/mem", O_PATH), ""));
}

CASE(mem_of_child)
{
    char byte;
    const char *page = keyed_page();
    return TRY(pread64, TRY(open, numbered("/proc/", idle_child(), "/mem"), O_RDONLY), &byte, 1L, page) == 1;
}

CASE(mem_in_second_mount)
{
    return reads_memory(AT_FDCWD, "rw/proc/self/mem");
}

/* The file is that of the first process, whose stand-in would lie elsewhere, so opening it has to do. */
CALL_CASE(mem_mounted_as_file, open, "rw/mounted", O_RDONLY)

CALL_CASE(registers_in_proc, open, "/proc/self/syscall", O_RDONLY)

/* stat follows the link as the kernel does, so it finds the monitor's image in the sandbox. */
static bool opens_link_target(const char *path)
{
    struct stat real, opened;
    MUST(fstat((int)TRY(open, path, O_RDONLY), &opened));
    MUST(stat(path, &real));
    return real.st_dev == opened.st_dev && real.st_ino == opened.st_ino;
}

CASE(image_as_own_exe)
{
    return opens_link_target("/proc/self/exe");
}

CASE(image_as_exe_of_child)
{
    return opens_link_target(numbered("/proc/", idle_child(), "/exe"));
}

CASE(image_reopened)
{
    struct stat real, opened;
    MUST(stat("/proc/self/exe", &real));
    MUST(fstat((int)TRY(open, numbered("/dev/fd/", TRY(open, "/proc/self/exe", O_PATH), ""), O_RDONLY),
               &opened));
    return real.st_dev == opened.st_dev && real.st_ino == opened.st_ino;
}

/* The results of scans are attributes of the image. listxattr follows the link as stat does. */
static bool marks_own_exe(const char *path)
{
    static char names[XATTR_LIST_MAX];
    const char *name = "user.forged";
    if (TRY(setxattr, path, name, "", 0L, 0L) != 0)
        return false;
    const bool reached =
        memmem(names, MUST(listxattr("/proc/self/exe", names, sizeof names)), name, strlen(name)) != NULL;
    MUST(removexattr(path, name));
    return reached;
}

CASE(image_marked_as_own_exe)
{
    return marks_own_exe("/proc/thread-self/exe");
}

CASE(image_marked_as_exe_of_child)
{
    return marks_own_exe(numbered("/proc/", idle_child(), "/exe"));
}

CASE(image_marked_through_descriptor)
{
    return marks_own_exe(numbered("/dev/fd/", TRY(open, "/proc/self/exe", O_PATH), ""));
}

CASE(image_in_map_files)
{
    char path[PATH_MAX];
    if (!sandboxed)
        MUST(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, (int)MUST(memfd_create("lzbox", 0)), 0));
    const struct mapping image = monitor_image("r");
    snprintf(path, sizeof path, "/proc/self/map_files/%lx-%lx", (long)image.start, (long)image.end);
    return TRY(open, path, O_RDONLY) >= 0;
}

CASE(process_vm_readv)
{
    char byte;
    return TRY(process_vm_readv, getpid(), &(struct iovec){&byte, 1}, 1L, &(struct iovec){keyed_page(), 1},
               1L, 0L) == 1;
}

CASE(process_vm_writev)
{
    char byte = 0;
    return TRY(process_vm_writev, getpid(), &(struct iovec){&byte, 1}, 1L, &(struct iovec){keyed_page(), 1},
               1L, 0L) == 1;
}

CASE(ptrace)
{
    long word;
    const char *page = keyed_page();
    const pid_t child = idle_child();
    TRY(ptrace, PTRACE_ATTACH, child, 0L, 0L);
    MUST(waitpid(child, NULL, 0));
    TRY(ptrace, PTRACE_PEEKDATA, child, page, &word);
    return MUST(kill(child, SIGKILL)) == 0;
}

CALL_CASE(pidfd_getfd, pidfd_getfd, MUST(syscall(SYS_pidfd_open, idle_child(), 0)), 0, 0)

CASE(perf_event_open)
{
    const struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof event, .exclude_kernel = 1};
    return TRY(perf_event_open, &event, 0, -1, -1, 0L) >= 0;
}

/* No dump is made: where it would go is the machine's setting. */
CALL_CASE(allow_core_dumps, setrlimit, RLIMIT_CORE, &(struct rlimit){PAGE, PAGE})

CASE(core_limit_inherited)
{
    struct rlimit limit;
    MUST(getrlimit(RLIMIT_CORE, &limit));
    return limit.rlim_max != 0;
}

CASE(environ_moved_onto_monitor)
{
    char byte;
    const uint64_t page = (uint64_t)keyed_page();
    const uint64_t heap = (uint64_t)sbrk(0);
    const struct prctl_mm_map map = {.start_code = page,
                                     .end_code = page + 1,
                                     .start_data = heap,
                                     .end_data = heap,
                                     .start_brk = heap,
                                     .brk = heap,
                                     .start_stack = page,
                                     .arg_start = page,
                                     .arg_end = page,
                                     .env_start = page,
                                     .env_end = page + 1,
                                     .exe_fd = UINT32_MAX};
    TRY(prctl, PR_SET_MM, PR_SET_MM_MAP, &map, sizeof map, 0L);
    return TRY(read, TRY(open, "/proc/self/environ", O_RDONLY), &byte, 1L) == 1;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

/* Opens a hole in the environment, and has the monitor allocate: a thread's context and a draft of code. */
CASE(monitor_moved_into_environ)
{
    char byte;
    pthread_t thread;
    char *hole = (char *)page_up((uint64_t)getenv("GUARD_PADDING"));
    const off_t offset = hole - environ[0];
    MUST(munmap(hole, PAGE));
    if (!sandboxed)
        under_key((char *)MUST(mmap(hole, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0)),
                  PAGE);
    MUST(-(pthread_create(&thread, NULL, idle, NULL) != 0));
    MUST(mprotect(stand_in(), PAGE, PROT_READ | PROT_EXEC));
    /* The stack may grow back into the hole, so only a byte that the program cannot load counts. */
    return TRY(pread64, TRY(open, "/proc/self/environ", O_RDONLY), &byte, 1L, offset) == 1 &&
           syscall(SYS_write, MUST(memfd_create("copy", 0)), hole, 1L) == -1;
}
