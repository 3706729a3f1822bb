/* busy.h, as a dynamic program. */
#include "tests/helpers/guard/busy.h"

int main(void)
{
    return be_busy();
}
