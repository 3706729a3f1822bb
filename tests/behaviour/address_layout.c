/* The program lies below its heap, and that below the libraries. Without ASLR none of them moves. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/auxv.h>
#include <sys/personality.h>

extern const char end[];

struct places {
    uintptr_t program, heap, loader, mapping, stack;
};

static struct places own_places(void)
{
    return (struct places){(uintptr_t)end, (uintptr_t)sbrk(0), getauxval(AT_BASE),
                           (uintptr_t)map_pages(1, PROT_READ), getauxval(AT_EXECFN)};
}

void behaviour_child(int argc, char **argv)
{
    (void)argc, (void)argv;
    const struct places places = own_places();
    write_bytes("places", &places, sizeof places, 0600);
}

static void with_aslr(void)
{
    EXPECT_OK(execute(this_program, (const char *[]){"layout", "child", NULL}, (const char *[]){NULL}));
}

static void without_aslr(void)
{
    CHECK(personality(ADDR_NO_RANDOMIZE) >= 0);
    with_aslr();
}

static struct places places_of(void (*start)(void))
{
    struct places places;
    CHECK(in_child(start) == 0 && read_file("places", &places, sizeof places) == sizeof places);
    return places;
}

void behaviour(void)
{
    if (this_round > 0)
        return;
    const struct places own = own_places();
    EXPECT(own.program <= own.heap && own.heap - own.program < UINT64_C(2) << 30 && own.heap < own.loader);

    const struct places first = places_of(without_aslr), second = places_of(without_aslr);
    EXPECT(memcmp(&first, &second, sizeof first) == 0);
    EXPECT(first.heap - first.program < UINT64_C(1) << 20);
    const struct places third = places_of(with_aslr);
    if (third.stack != first.stack) /* else the machine has ASLR off */
        EXPECT(third.heap != own.heap && (third.program != own.program || own.program < UINT32_MAX));
}
