/* busy.h, as a static program. */
#include "tests/guard/busy.h"

int main(void)
{
    return be_busy();
}
