#ifndef TESTS_BEHAVIOUR_SUPPORT_OBJECTS_H
#define TESTS_BEHAVIOUR_SUPPORT_OBJECTS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether an address lies in the code of the program, of one of its libraries or of the vDSO. */
bool is_own_code(uintptr_t address);

#endif
