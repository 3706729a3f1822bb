/* An execve that cannot work returns the kernel's error, and leaves the process as it was. */
#include "tests/behaviour/support/behaviour.h"

#include <elf.h>
#include <sys/resource.h>

enum { LONGEST_ARGUMENT = 32 * PAGE };

static const char *const arguments[] = {"test", "child", NULL}, *const nothing[] = {NULL};

void behaviour_child(int argc, char **argv)
{
    (void)argc, (void)argv;
    fail_now(__FILE__, __LINE__, "an execve succeeded");
}

static long run(const char *path)
{
    return execute(path, arguments, nothing);
}

static long run_script(const char *text)
{
    write_file("script", text, 0755);
    return run("script");
}

static void of_the_name(void)
{
    write_file("plain", "#!/bin/sh\n", 0644);
    EXPECT_ERROR(run("missing"), ENOENT);
    EXPECT_ERROR(run(""), ENOENT);
    EXPECT_ERROR(run("plain/below"), ENOTDIR);
    EXPECT_ERROR(run("loop"), ELOOP);
    EXPECT_ERROR(run("plain"), EACCES);
    EXPECT_ERROR(run("."), EACCES);
    EXPECT_ERROR(run("/dev/null"), EACCES);
    EXPECT_ERROR(run("fifo"), EACCES);
    EXPECT_ERROR(syscall(SYS_execveat, AT_FDCWD, "self", arguments, nothing, AT_SYMLINK_NOFOLLOW), ELOOP);
    EXPECT_ERROR(syscall(SYS_execveat, AT_FDCWD, "self", arguments, nothing, 1), EINVAL);
    EXPECT_ERROR(syscall(SYS_execveat, -1, "self", arguments, nothing, 0), EBADF);
}

static void of_a_script(void)
{
    EXPECT_ERROR(run_script(""), ENOEXEC);
    EXPECT_ERROR(run_script("echo no first line\n"), ENOEXEC);
    EXPECT_ERROR(run_script("#!\n"), ENOEXEC);
    EXPECT_ERROR(run_script("#!./missing\n"), ENOENT);
    EXPECT_ERROR(run_script("#!./self\r\n"), ENOENT);
    EXPECT_ERROR(run_script("#!./plain\n"), EACCES);
    EXPECT_ERROR(run_script("#!./script\n"), ELOOP);
}

struct program {
    Elf64_Ehdr file;
    Elf64_Phdr segments[2];
    char loader[32];
};

static struct program program_with(const char *loader)
{
    struct program program = {
        .file = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                 .e_type = ET_DYN,
                 .e_machine = EM_X86_64,
                 .e_version = EV_CURRENT,
                 .e_phoff = sizeof(Elf64_Ehdr),
                 .e_ehsize = sizeof(Elf64_Ehdr),
                 .e_phentsize = sizeof(Elf64_Phdr),
                 .e_phnum = 2},
        .segments = {{.p_type = PT_INTERP,
                      .p_offset = sizeof program - sizeof program.loader,
                      .p_filesz = sizeof program.loader},
                     {.p_type = PT_LOAD,
                      .p_flags = PF_R | PF_X,
                      .p_filesz = sizeof program,
                      .p_memsz = sizeof program,
                      .p_align = PAGE}},
    };
    snprintf(program.loader, sizeof program.loader, "%s", loader);
    return program;
}

static long run_program(struct program program, size_t size)
{
    write_bytes("program", &program, size, 0755);
    return run("program");
}

static void of_a_program(void)
{
    struct program program = program_with("./missing");
    EXPECT_ERROR(run_program(program, sizeof program), ENOENT);
    EXPECT_ERROR(run_program(program, 20), ENOEXEC);
    program.file.e_type = ET_REL;
    EXPECT_ERROR(run_program(program, sizeof program), ENOEXEC);
    program = program_with("./missing");
    program.file.e_machine = EM_NONE;
    EXPECT_ERROR(run_program(program, sizeof program), ENOEXEC);

    EXPECT_ERROR(run_program(program_with("./plain"), sizeof program), EACCES);
    write_bytes("zeros", (char[256]){0}, 256, 0755);
    EXPECT_ERROR(run_program(program_with("./zeros"), sizeof program), ELIBBAD);
}

static void of_the_arguments(void)
{
    EXPECT_ERROR(run(bad_address), EFAULT);
    EXPECT_ERROR(execute("self", bad_address, nothing), EFAULT);
    EXPECT_ERROR(execute("self", arguments, bad_address), EFAULT);
    EXPECT_ERROR(execute("self", (const char *[]){"test", "child", bad_address, NULL}, nothing), EFAULT);

    static char text[LONGEST_ARGUMENT + 1];
    memset(text, 'x', LONGEST_ARGUMENT);
    EXPECT_ERROR(execute("self", (const char *[]){"test", "child", text, NULL}, nothing), E2BIG);

    /* All of them together may fill a quarter of the stack. */
    const char *fits = text + 1;
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20}) == 0);
    EXPECT_ERROR(execute("self", arguments, (const char *[]){fits, fits, fits, NULL}), E2BIG);
}

void behaviour(void)
{
    if (this_round == 0)
        CHECK(symlink("loop", "loop") == 0 && symlink(this_program, "self") == 0 &&
              mkfifo("fifo", 0755) == 0);
    int fd = open(".", O_RDONLY | O_CLOEXEC), first_free = lowest_free_descriptor();
    on_signal(SIGUSR1, count_signal, 0);
    block(SIGSYS);

    of_the_name();
    of_a_script();
    of_a_program();
    of_the_arguments();

    raise(SIGUSR1);
    EXPECT(signals_counted == this_round + 1 && is_blocked(SIGSYS));
    EXPECT_EQUAL(lowest_free_descriptor(), first_free);
    EXPECT_OK(close(fd));
}
