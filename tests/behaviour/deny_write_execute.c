/* PR_SET_MDWE denies new executable memory, for good, to children and to later programs. */
#include "tests/behaviour/support/behaviour.h"

#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/shm.h>

enum { SET_MDWE = 65, GET_MDWE = 66, REFUSE = 1, NO_INHERIT = 2 };
enum { DATA = PROT_READ | PROT_WRITE, CODE = PROT_READ | PROT_EXEC };

static long set(long flags)
{
    return prctl(SET_MDWE, flags, 0L, 0L, 0L);
}

static long get(void)
{
    return prctl(GET_MDWE, 0L, 0L, 0L, 0L);
}

static void expect_denied(void)
{
    void *data = map_pages(1, DATA);
    void *code = map_pages(1, CODE);
    EXPECT_ERROR(mmap(NULL, PAGE, DATA | CODE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), EACCES);
    EXPECT_ERROR(mprotect(data, PAGE, CODE), EACCES);
    EXPECT_ERROR(mprotect(code, PAGE, DATA | CODE), EACCES);
    EXPECT_OK(mprotect(code, PAGE, CODE));
    EXPECT_OK(mprotect(code, PAGE, DATA));
    EXPECT_ERROR(mprotect(code, PAGE, CODE), EACCES);
    const int id = shmget(IPC_PRIVATE, PAGE, 0700);
    EXPECT_ERROR(shmat(id, NULL, SHM_EXEC), EACCES);
    CHECK(shmctl(id, IPC_RMID, NULL) == 0);
    EXPECT(dlopen("libresolv.so.2", RTLD_NOW) != NULL);
}

static void expect_allowed(void)
{
    EXPECT_EQUAL(get(), 0);
    EXPECT_OK(mprotect(map_pages(1, DATA), PAGE, DATA | CODE));
}

void behaviour_child(int argc, char **argv)
{
    CHECK(argc == 3);
    (strcmp(argv[2], "denied") == 0 ? expect_denied : expect_allowed)();
}

static void inherited(void)
{
    uint8_t *earlier = map_pages(1, DATA | CODE);
    EXPECT_ERROR(set(NO_INHERIT), EINVAL);
    EXPECT_ERROR(set(4), EINVAL);
    EXPECT_ERROR(prctl(SET_MDWE, (long)REFUSE, 1L, 0L, 0L), EINVAL);
    CHECK(set(0) == 0 && set(REFUSE) == 0 && set(REFUSE) == 0 && get() == REFUSE);
    EXPECT_ERROR(set(0), EPERM);
    *(volatile uint8_t *)earlier = 0xc3;
    ((void (*)(void))(uintptr_t)earlier)();
    expect_denied();
    EXPECT_EQUAL(in_child(expect_denied), 0);
    EXPECT_OK(
        execute(this_program, (const char *[]){"mdwe", "child", "denied", NULL}, (const char *[]){NULL}));
}

static void not_inherited(void)
{
    CHECK(set(REFUSE | NO_INHERIT) == 0 && get() == (REFUSE | NO_INHERIT));
    expect_denied();
    EXPECT_EQUAL(in_child(expect_allowed), 0);
    EXPECT_OK(
        execute(this_program, (const char *[]){"mdwe", "child", "allowed", NULL}, (const char *[]){NULL}));
}

void behaviour(void)
{
    if (get() < 0)
        skip("PR_SET_MDWE needs Linux 6.3");
    if (this_round % 8 != 0)
        return;
    EXPECT_EQUAL(in_child(inherited), 0);
    EXPECT_EQUAL(in_child(not_inherited), 0);
    expect_allowed();
}
