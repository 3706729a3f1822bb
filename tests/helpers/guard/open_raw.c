/*
 * Usage: open_raw inline|generated cold|hot ALLOWED FILE
 * Opens FILE twice without libc; `hot` first opens ALLOWED many times from the same instruction.
 * Prints its pid, the file's text or the error's name for each try, and "rewritten" if its code has changed.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HOT = 40, PAGE = 4096 };

typedef long opener(const char *path, int flags);

__asm__(".pushsection .text\n"
        ".type inline_open, @function\n"
        "inline_open: .cfi_startproc\n"
        "mov $2, %eax\n"
        "syscall\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size inline_open, . - inline_open\n"
        ".popsection");
opener inline_open;

static const uint8_t same_code[] = {0xb8, 2, 0, 0, 0, 0x0f, 0x05, 0xc3};

static opener *generate(void)
{
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return NULL;
    memcpy(page, same_code, sizeof same_code);
    return mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0 ? (opener *)page : NULL;
}

static void show(opener *open_file, const char *path)
{
    char text[64] = "";
    long fd = open_file(path, O_RDONLY);
    if (fd < 0)
        puts(strerrorname_np((int)-fd));
    else if (read((int)fd, text, sizeof text - 1) >= 0)
        puts(text);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    opener *open_file = strcmp(argv[1], "generated") == 0 ? generate() : inline_open;
    if (!open_file)
        return 1;
    for (int i = 0; strcmp(argv[2], "hot") == 0 && i < HOT; i++)
        if (close((int)open_file(argv[3], O_RDONLY)) != 0)
            return 1;

    printf("%d\n", getpid());
    show(open_file, argv[4]);
    show(open_file, argv[4]);
    if (memcmp((const void *)open_file, same_code, sizeof same_code) != 0)
        puts("rewritten");
    return 0;
}
