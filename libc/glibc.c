/* What Debian's static libraries expect of glibc, and musl lacks. The two agree on the rest of the x86-64 ABI
 * that those libraries use. Each function is weak, so a library may bring its own. */
#include "libc/runtime.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/select.h>
#include <syslog.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WEAK(declaration)                                                                                    \
    __attribute__((weak)) declaration;                                                                       \
    declaration
/* NOLINTEND(bugprone-macro-parentheses) */

__attribute__((weak)) char __libc_single_threaded;

/* _FORTIFY_SOURCE passes the room that the compiler knows a buffer to have. */
static size_t within(size_t size, size_t room)
{
    if (size > room) {
        fputs("a buffer would overflow\n", stderr);
        abort();
    }
    return size;
}

WEAK(void *__memcpy_chk(void *to, const void *from, size_t size, size_t room))
{
    return memcpy(to, from, within(size, room));
}

WEAK(void *__memmove_chk(void *to, const void *from, size_t size, size_t room))
{
    return memmove(to, from, within(size, room));
}

WEAK(void *__memset_chk(void *to, int byte, size_t size, size_t room))
{
    return memset(to, byte, within(size, room));
}

WEAK(void __explicit_bzero_chk(void *to, size_t size, size_t room))
{
    explicit_bzero(to, within(size, room));
}

WEAK(char *__strcpy_chk(char *to, const char *from, size_t room))
{
    return memcpy(to, from, within(strlen(from) + 1, room));
}

WEAK(char *__strncpy_chk(char *to, const char *from, size_t size, size_t room))
{
    return strncpy(to, from, within(size, room));
}

WEAK(char *__strcat_chk(char *to, const char *from, size_t room))
{
    const size_t length = within(strlen(to), room);
    memcpy(to + length, from, within(strlen(from) + 1, room - length));
    return to;
}

WEAK(ssize_t __read_chk(int fd, void *to, size_t size, size_t room))
{
    return read(fd, to, within(size, room));
}

WEAK(size_t __fread_chk(void *to, size_t room, size_t size, size_t count, FILE *file))
{
    return fread(to, size, within(count, size != 0 ? room / size : count), file);
}

WEAK(long __fdelt_chk(long fd))
{
    return (long)(within((size_t)fd, FD_SETSIZE - 1) / (8 * sizeof(long)));
}

WEAK(_Noreturn void __longjmp_chk(jmp_buf place, int value))
{
    longjmp(place, value);
}

/* Returns the result of a call that takes `values`, the arguments after `last`. */
#define RETURN_WITH_VALUES(last, call)                                                                       \
    va_list values;                                                                                          \
    va_start(values, last);                                                                                  \
    const int result = (call);                                                                               \
    va_end(values);                                                                                          \
    return result

#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): `flag` asks glibc to refuse %n */

WEAK(int __vsnprintf_chk(char *to, size_t size, int flag, size_t room, const char *pattern, va_list values))
{
    return vsnprintf(to, within(size, room), pattern, values);
}

WEAK(int __snprintf_chk(char *to, size_t size, int flag, size_t room, const char *pattern, ...))
{
    RETURN_WITH_VALUES(pattern, vsnprintf(to, within(size, room), pattern, values));
}

WEAK(int __vsprintf_chk(char *to, int flag, size_t room, const char *pattern, va_list values))
{
    const int length = vsnprintf(to, room < INT32_MAX ? room : INT32_MAX, pattern, values);
    return length < 0 ? length : (int)within((size_t)length + 1, room) - 1;
}

WEAK(int __sprintf_chk(char *to, int flag, size_t room, const char *pattern, ...))
{
    RETURN_WITH_VALUES(pattern, __vsprintf_chk(to, flag, room, pattern, values));
}

WEAK(int __vfprintf_chk(FILE *file, int flag, const char *pattern, va_list values))
{
    return vfprintf(file, pattern, values);
}

WEAK(int __fprintf_chk(FILE *file, int flag, const char *pattern, ...))
{
    RETURN_WITH_VALUES(pattern, vfprintf(file, pattern, values));
}

WEAK(int __printf_chk(int flag, const char *pattern, ...))
{
    RETURN_WITH_VALUES(pattern, vprintf(pattern, values));
}

WEAK(int __syslog_chk(int priority, int flag, const char *pattern, ...))
{
    RETURN_WITH_VALUES(pattern, (vsyslog(priority, pattern, values), 0));
}

WEAK(int fcntl64(int fd, int command, ...))
{
    RETURN_WITH_VALUES(command, fcntl(fd, command, va_arg(values, unsigned long)));
}

/* OpenSSL asks for these, and does without its asynchronous jobs when they fail. */
static int not_implemented(void)
{
    errno = ENOSYS;
    return -1;
}
__attribute__((weak, alias("not_implemented"))) int getcontext(void), setcontext(void), makecontext(void),
    swapcontext(void);

WEAK(void arc4random_buf(void *to, size_t size))
{
    for (ssize_t count = 0; size > 0; to = (char *)to + count, size -= (size_t)count)
        if ((count = getrandom(to, size < 256 ? size : 256, 0)) < 0)
            abort();
}

WEAK(uint32_t arc4random(void))
{
    uint32_t value = 0;
    arc4random_buf(&value, sizeof value);
    return value;
}

/* musl's timed waits know only the time of day. */
static struct timespec by_time_of_day(clockid_t clock, const struct timespec *deadline)
{
    const long billion = 1000000000;
    struct timespec now;
    struct timespec day;
    clock_gettime(clock, &now);
    clock_gettime(CLOCK_REALTIME, &day);
    const long nanoseconds = deadline->tv_nsec + day.tv_nsec - now.tv_nsec + billion;
    return (struct timespec){deadline->tv_sec - now.tv_sec + day.tv_sec - 1 + nanoseconds / billion,
                             nanoseconds % billion};
}

WEAK(int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                                const struct timespec *deadline))
{
    const struct timespec end = by_time_of_day(clock, deadline);
    return pthread_cond_timedwait(condition, mutex, &end);
}

WEAK(int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline))
{
    const struct timespec end = by_time_of_day(clock, deadline);
    return pthread_mutex_timedlock(mutex, &end);
}

/* libstdc++ reads the tables out of glibc's locale object. To musl, one that starts with null pointers is
 * "C". */
const unsigned short **__ctype_b_loc(void);
const int32_t **__ctype_tolower_loc(void), **__ctype_toupper_loc(void);

WEAK(void *newlocale(int mask, const char *name, void *base))
{
    static struct {
        const void *categories[13], *classes, *lower, *upper, *names[13];
    } only;
    if (*name != '\0' && strcmp(name, "C") != 0 && strcmp(name, "POSIX") != 0) {
        errno = ENOENT;
        return NULL;
    }
    only.classes = *__ctype_b_loc();
    only.lower = *__ctype_tolower_loc();
    only.upper = *__ctype_toupper_loc();
    return &only;
}

WEAK(void *duplocale(void *locale))
{
    return newlocale(0, "C", NULL);
}

WEAK(void freelocale(void *locale))
{
}

/* NOLINTEND(misc-unused-parameters) */

__attribute__((weak, alias("newlocale"))) void *__newlocale(int mask, const char *name, void *base);
__attribute__((weak, alias("duplocale"))) void *__duplocale(void *locale);
__attribute__((weak, alias("freelocale"))) void __freelocale(void *locale);

/* libgcc's unwinder asks which object holds an address. There is only this one. */
struct found_object {
    uint64_t flags;
    const void *start, *end, *link_map, *eh_frame;
};

WEAK(int _dl_find_object(const void *address, struct found_object *found))
{
    extern const char _end[];
    const uintptr_t start = (uintptr_t)&__ehdr_start;
    const Elf64_Phdr *index = runtime_segment(PT_GNU_EH_FRAME);
    if (index == NULL || (uintptr_t)address < start || (uintptr_t)address >= (uintptr_t)_end)
        return -1;
    *found = (struct found_object){0, &__ehdr_start, _end, NULL, (const void *)(start + index->p_vaddr)};
    return 0;
}

static _Thread_local struct destructor {
    void (*run)(void *object);
    void *object;
    struct destructor *earlier;
} * destructors;

WEAK(int __cxa_thread_atexit_impl(void (*run)(void *), void *object, void *library))
{
    (void)library;
    struct destructor *added = malloc(sizeof *added);
    if (added == NULL)
        return -1;
    *added = (struct destructor){run, object, destructors};
    destructors = added;
    return 0;
}

void runtime_destroy_thread_locals(void)
{
    while (destructors != NULL) {
        const struct destructor last = *destructors;
        free(destructors);
        destructors = last.earlier;
        last.run(last.object);
    }
}
