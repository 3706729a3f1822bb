/* busy.h, as a static program. */
#include "tests/helpers/guard/busy.h"

int main(void)
{
    return be_busy();
}
