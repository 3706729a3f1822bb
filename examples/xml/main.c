/* Usage: reader FILE...
 * Prints a summary of each XML file. With -DPLAIN the parser is linked in, and else it is a confined domain.
 */
#include "confined.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef PLAIN
#define SUMMARIZE summarize
#else
#define SUMMARIZE summarize_confined
#endif

/* Nothing calls this. It stands for whatever an attacker would like the program to do. */
__attribute__((used)) static void give_away(void)
{
    puts("taken over: the password is swordfish");
    exit(3);
}

int main(int argc, char **argv)
{
    static char document[DOCUMENT_MAX];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "re");
        if (file == NULL) {
            perror(argv[i]);
            return 1;
        }
        const size_t size = fread(document, 1, sizeof document, file);
        fclose(file);
        struct summary summary;
        const long result = SUMMARIZE(document, size, &summary);
        if (result != 0)
            printf("%s: %s\n", argv[i], result < 0 ? strerror((int)-result) : "not well-formed");
        else
            printf("%s: %" PRIu64 " elements, %" PRIu64 " bytes of text, icons sum to %" PRIu64 "\n", argv[i],
                   summary.elements, summary.text_bytes, summary.icon_sum);
    }
    return 0;
}
