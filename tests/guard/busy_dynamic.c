/* busy.h, as a dynamic program. */
#include "tests/guard/busy.h"

int main(void)
{
    return be_busy();
}
