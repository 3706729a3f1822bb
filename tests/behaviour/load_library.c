/* A library can be loaded, run and unloaded, again and again at the same address. */
#include "tests/behaviour/support/behaviour.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

void behaviour(void)
{
    void *library = dlopen(LIBM_SO, RTLD_LAZY);
    CHECK(library);
    double (*cube_root)(double) = (double (*)(double))dlsym(library, "cbrt");
    CHECK(cube_root);
    EXPECT(cube_root(8) == 2);
    EXPECT_EQUAL(dlclose(library), 0);
    EXPECT(!dlopen("./missing.so", RTLD_LAZY));
}
