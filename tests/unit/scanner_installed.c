/* The scanner on real binaries, with objdump as the judge of where instructions start. */
#include "scanner/banned.h"
#include "tests/support/scanner_checks.h"

#include <fcntl.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define BIAS UINT64_C(0x7f0000000000)
#define LIBC "/lib/x86_64-linux-gnu/libc.so.6"
#define LOADER "/lib64/ld-linux-x86-64.so.2"

struct image {
    struct reader file;
    struct elf_file elf;
    struct elf_memory memory;
    struct function_tables tables;
};

struct tally {
    size_t syscalls, signal_returns, with_start, before, planned, xrstors, wrpkrus;
};

static size_t read_file(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    const ssize_t count = pread((int)self->source, buffer, size, (off_t)position);
    return count < 0 ? 0 : (size_t)count;
}

static void skip_unless(bool condition, const char *missing)
{
    if (!condition) {
        print_message("needs %s\n", missing);
        skip();
    }
}

static bool run(const char *command)
{
    return system(command) == 0; /* NOLINT(cert-env33-c): the commands are this file's own */
}

static void judge_syscall(const struct image *image, uint64_t address, uint64_t previous, struct tally *tally)
{
    const struct reader *memory = &image->memory.reader;
    const uint64_t start = function_start(&image->tables, memory, address);
    struct patch_plan plans[2];
    struct instruction before;

    const size_t count = check_plans_for_syscall(memory, start, address, plans);
    assert_true(decode_at(memory, previous, &before));
    if (strcmp(zydis_text(before.bytes, before.length, previous).string, "mov rax, 0x0F") == 0) {
        assert_int_equal(count, 0);
        tally->signal_returns++;
        return;
    }
    tally->syscalls++;
    tally->with_start += start != 0;
    tally->planned += count != 0;
    if (count != 0 && plans[0].kind == PATCH_BEFORE) {
        assert_int_equal(plans[0].replaced.address, previous);
        tally->before++;
    }
}

static void judge_banned(const struct image *image, uint64_t address, enum instruction_kind kind)
{
    const struct reader *memory = &image->memory.reader;
    struct instruction holder;
    struct instruction before;
    struct banned_hit hit;
    struct patch_plan plan;

    assert_true(decode_forward(memory, function_start(&image->tables, memory, address), address + 1, &holder,
                               &before));
    assert_int_equal(holder.address, address);
    assert_int_equal(holder.kind, kind);
    assert_true(banned_find(holder.bytes, holder.length, 0, false, &hit));
    if (kind == INSTRUCTION_XRSTOR) {
        assert_true(patch_xrstor(memory, &holder, &plan));
        check_plan(memory, &plan);
    }
}

static void judge_listing(const struct image *image, FILE *listing, struct tally *tally)
{
    char line[1024];
    uint64_t previous = 0;

    while (fgets(line, sizeof(line), listing) != NULL) {
        char *text = NULL;
        const uint64_t address = image->memory.bias + strtoull(line, &text, 16);
        if (strncmp(text, ":\t", 2) != 0)
            continue;
        if (strstr(text, "\tsyscall") != NULL) {
            judge_syscall(image, address, previous, tally);
        } else if (strstr(text, "\txrstor") != NULL) {
            judge_banned(image, address, INSTRUCTION_XRSTOR);
            tally->xrstors++;
        } else if (strstr(text, "\twrpkru") != NULL) {
            judge_banned(image, address, INSTRUCTION_WRPKRU);
            tally->wrpkrus++;
        }
        previous = address;
    }
}

static struct tally judge_plans(const char *path)
{
    struct image image;
    struct tally tally = {0};
    char command[256];

    skip_unless(run("command -v objdump >/dev/null"), "objdump");
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    skip_unless(descriptor >= 0, path);
    image.file = (struct reader){read_file, (uint64_t)descriptor};
    assert_true(check_elf(&image.file, &image.elf));
    const uint64_t bias = image.elf.header.e_type == ET_DYN ? BIAS : 0;
    elf_memory_init(&image.memory, &image.elf, bias);
    function_tables_find(&image.elf, bias, &image.tables);

    snprintf(command, sizeof(command), "objdump -d --no-show-raw-insn %s", path);
    FILE *listing = popen(command, "r"); /* NOLINT(cert-env33-c): as in run */
    assert_non_null(listing);
    judge_listing(&image, listing, &tally);
    assert_int_equal(pclose(listing), 0);
    close(descriptor);

    print_message(
        "%s: %zu syscalls, %zu in a known function, %zu planned, %zu of them at the instruction before\n",
        path, tally.syscalls, tally.with_start, tally.planned, tally.before);
    assert_true(tally.syscalls > 10);
    assert_true(tally.planned * 100 >= tally.syscalls * 95);
    return tally;
}

static struct tally judge(const char *path)
{
    const struct tally tally = judge_plans(path);
    assert_true(tally.before * 100 >= tally.syscalls * 85);
    return tally;
}

static void libc_is_planned_and_its_wrpkru_is_intended(void **state)
{
    (void)state;
    const struct tally tally = judge(LIBC);
    assert_int_equal(tally.planned, tally.syscalls);
    assert_int_equal(tally.signal_returns, 1);
    assert_int_equal(tally.wrpkrus, 1);
}

static void the_loader_is_planned_and_its_xrstors_are_intended(void **state)
{
    (void)state;
    const struct tally tally = judge(LOADER);
    assert_int_equal(tally.planned, tally.syscalls);
    assert_true(tally.xrstors >= 2);
}

static void a_static_program_is_planned(void **state)
{
    (void)state;
    skip_unless(run("ldd /bin/busybox 2>&1 | grep -q 'not a dynamic'"), "a static busybox");
    assert_true(judge("/bin/busybox").xrstors >= 2);
}

static void judge_go(const char *options)
{
    char folder[] = "/tmp/lzbox-test-XXXXXX";
    char text[512];

    skip_unless(run("command -v go >/dev/null"), "go");
    assert_non_null(mkdtemp(folder));
    snprintf(
        text, sizeof(text),
        "cd %s && echo 'package main; func main() {}' >main.go && go build %s -o main main.go && rm main.go",
        folder, options);
    assert_true(run(text));
    snprintf(text, sizeof(text), "objdump -h %s/main | grep -q gopclntab", folder);
    const bool has_table = run(text);
    snprintf(text, sizeof(text), "%s/main", folder);
    const struct tally tally = has_table ? judge(text) : judge_plans(text);
    assert_int_equal(tally.with_start, has_table ? tally.syscalls : 0);
    assert_int_equal(unlink(text), 0);
    assert_int_equal(rmdir(folder), 0);
}

static void a_go_program_is_planned(void **state)
{
    (void)state;
    judge_go("");
}

static void a_go_pie_is_planned(void **state)
{
    (void)state;
    judge_go("-buildmode=pie");
}

static void a_go_pie_with_c_in_it_is_planned(void **state)
{
    (void)state;
    judge_go("-buildmode=pie -ldflags=-linkmode=external");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libc_is_planned_and_its_wrpkru_is_intended),
        cmocka_unit_test(the_loader_is_planned_and_its_xrstors_are_intended),
        cmocka_unit_test(a_static_program_is_planned),
        cmocka_unit_test(a_go_program_is_planned),
        cmocka_unit_test(a_go_pie_is_planned),
        cmocka_unit_test(a_go_pie_with_c_in_it_is_planned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
