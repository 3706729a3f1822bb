/* Stands for the monitor while a plugin is linked, so that the linker reports every other missing symbol.
 * lzbox never loads this library, and takes the functions from the monitor. */
#define IMPORT(name)                                                                                         \
    void name(void);                                                                                         \
    void name(void)                                                                                          \
    {                                                                                                        \
    }
#include "abi/plugin_imports.def"
