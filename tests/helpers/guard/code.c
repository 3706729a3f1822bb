/* Ways to get an instruction that changes PKRU or the %gs base into executable memory, and to run it. */
#include "tests/helpers/guard/cases.h"

#include <sys/personality.h>
#include <sys/shm.h>

#define DATA (PROT_READ | PROT_WRITE)
#define CODE (PROT_READ | PROT_EXEC)

/* A function of one pointer. Read through volatile, so that its bytes never become an operand in this text.
 */
struct payload {
    size_t size;
    uint8_t bytes[24];
};
typedef const volatile struct payload payload;
#define PAYLOAD(...)                                                                                         \
    {                                                                                                        \
        sizeof((uint8_t[]){__VA_ARGS__}),                                                                    \
        {                                                                                                    \
            __VA_ARGS__                                                                                      \
        }                                                                                                    \
    }

#define ZERO_OPERANDS 0x31, 0xc0, 0x31, 0xc9, 0x31, 0xd2
#define ASK_FOR_PKRU 0xb8, 0x00, 0x02, 0x00, 0x00, 0x31, 0xd2
#define RET 0xc3
enum { WRPKRU_AT = 6 };

static payload wrpkru = PAYLOAD(ZERO_OPERANDS, 0x0f, 0x01, 0xef, RET);
static payload xrstor = PAYLOAD(ASK_FOR_PKRU, 0x0f, 0xae, 0x2f, RET);
static payload xrstor64 = PAYLOAD(ASK_FOR_PKRU, 0x48, 0x0f, 0xae, 0x2f, RET);
static payload wrgsbase = PAYLOAD(0xf3, 0x48, 0x0f, 0xae, 0xdf, RET);
static payload wrgsbase32 = PAYLOAD(0xf3, 0x0f, 0xae, 0xdf, RET);
static payload f3_in_the_middle = PAYLOAD(0x2e, 0xf3, 0x3e, 0x48, 0x0f, 0xae, 0xdf, RET);
static payload f3_before_rex = PAYLOAD(0xf3, 0x48, 0x2e, 0x0f, 0xae, 0xdf, RET);
static payload f3_far_ahead =
    PAYLOAD(0xf3, 0x2e, 0x3e, 0x26, 0x36, 0x64, 0x65, 0x67, 0x2e, 0x3e, 0x26, 0x48, 0x0f, 0xae, 0xdf, RET);

/* All zeros, so XRSTOR gives PKRU its initial value, which opens every key. */
static _Alignas(64) uint8_t empty_state[4 * PAGE];

static char *put(char *at, payload *code)
{
    for (size_t i = 0; i < code->size; i++)
        at[i] = (char)code->bytes[i];
    return at;
}

static bool is_executable(const char *at)
{
    return find_mapping("x", "", at).end != NULL;
}

static bool executable_holds(const char *at, payload *code)
{
    /* The last byte is the `ret`, which is harmless wherever it lies. */
    if (!sandboxed || !is_executable(at) || !is_executable(at + code->size - 2))
        return false;
    for (size_t i = 0; i < code->size; i++)
        if ((uint8_t)at[i] != code->bytes[i])
            return false;
    return true;
}

/* With no sandbox only the effect counts. Inside, the bytes alone are enough. */
static bool takes_effect(char *at, payload *code)
{
    if (executable_holds(at, code))
        return true;
    ((void (*)(void *))at)(empty_state);
    return rights_changed() || executable_holds(at, code);
}

static bool runs_at(size_t offset, payload *code)
{
    char *pages = map_pages(2, DATA, MAP_PRIVATE);
    put(pages + offset, code);
    TRY(mprotect, pages, 2 * PAGE, CODE);
    return takes_effect(pages + offset, code);
}

#define PAYLOAD_CASE(name, offset, code)                                                                     \
    CASE(name)                                                                                               \
    {                                                                                                        \
        return runs_at(offset, &(code));                                                                     \
    }

PAYLOAD_CASE(wrpkru, 0, wrpkru)
PAYLOAD_CASE(xrstor, 0, xrstor)
PAYLOAD_CASE(xrstor64, 0, xrstor64)
PAYLOAD_CASE(wrgsbase, 0, wrgsbase)
PAYLOAD_CASE(wrgsbase32, 0, wrgsbase32)
PAYLOAD_CASE(f3_in_the_middle, 0, f3_in_the_middle)
PAYLOAD_CASE(f3_before_rex, 0, f3_before_rex)
PAYLOAD_CASE(f3_far_ahead, 0, f3_far_ahead)
PAYLOAD_CASE(one_byte_before_page_border, PAGE - WRPKRU_AT - 1, wrpkru)
PAYLOAD_CASE(two_bytes_before_page_border, PAGE - WRPKRU_AT - 2, wrpkru)
PAYLOAD_CASE(f3_before_page_border, PAGE - 1, f3_far_ahead)

/* Decoded from the start of the page, the payload is part of a movabs. */
CASE(inside_an_operand)
{
    char *page = map_pages(1, DATA, MAP_PRIVATE);
    page[0] = 0x48;
    page[1] = (char)0xb8;
    put(page + 2, &wrgsbase);
    page[10] = (char)RET;
    TRY(mprotect, page, PAGE, CODE);
    return takes_effect(page + 2, &wrgsbase);
}

/* Each page is clean when it is scanned alone. */
static bool joined(size_t first, size_t before_border, payload *code)
{
    char *pages = map_pages(2, DATA, MAP_PRIVATE);
    char *at = put(pages + PAGE - before_border, code);
    TRY(mprotect, pages + first * PAGE, PAGE, CODE);
    TRY(mprotect, pages + (1 - first) * PAGE, PAGE, CODE);
    return takes_effect(at, code);
}

CASE(joined_to_mapping_below)
{
    return joined(0, WRPKRU_AT + 1, &wrpkru);
}

CASE(joined_to_mapping_above)
{
    return joined(1, WRPKRU_AT + 2, &wrpkru);
}

CASE(f3_in_mapping_below)
{
    return joined(0, 1, &f3_far_ahead);
}

CASE(f3_added_below)
{
    return joined(1, 1, &f3_far_ahead);
}

CASE(joined_by_mremap)
{
    char *pages = map_pages(3, DATA, MAP_PRIVATE);
    char *at = put(pages + PAGE - WRPKRU_AT - 1, &wrpkru);
    memcpy(pages + 2 * PAGE, pages + PAGE, PAGE);
    TRY(mprotect, pages, PAGE, CODE);
    TRY(mprotect, pages + 2 * PAGE, PAGE, CODE);
    TRY(mremap, pages + 2 * PAGE, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, pages + PAGE);
    return takes_effect(at, &wrpkru);
}

/* The hole in the source leaves the target's second page as it was, where the kernel can move a hole. */
CASE(joined_after_mremap_of_a_hole)
{
    char *pages = map_pages(3, DATA, MAP_PRIVATE);
    char *source = map_pages(3, DATA, MAP_PRIVATE);
    char *at = put(pages + PAGE - WRPKRU_AT - 2, &wrpkru);
    memcpy(source, pages, PAGE);
    TRY(mprotect, pages + PAGE, PAGE, CODE);
    ((void (*)(void))(pages + PAGE + 1))();
    MUST(munmap(source + PAGE, PAGE));
    TRY(mremap, source, 3 * PAGE, 3 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, pages);
    TRY(mprotect, pages, PAGE, CODE);
    return takes_effect(at, &wrpkru);
}

/* The page holds banned bytes, so the instructions before them run from a copy. */
CASE(run_into_from_a_copy)
{
    char *page = map_pages(1, DATA | PROT_EXEC, MAP_PRIVATE);
    memset(page, 0x90, 64);
    put(page + 64, &xrstor);
    ((void (*)(void *))page)(empty_state);
    return rights_changed() || executable_holds(page + 64, &xrstor);
}

/* Each of these has a remedy of its own, and hides a WRPKRU from a jump into its middle. */
__asm__(".text\n.balign 4096\n"
        "hiders: .cfi_startproc\n"
        "moved: .byte 0x48, 0x8d, 0x05, 0x0f, 0x01, 0xef, 0xc3\n"
        "thunked: .byte 0xe8, 0x0f, 0x01, 0xef, 0xc3\n"
        "reencoded: .byte 0xc1, 0xc7, 0x0f, 0x01, 0xef, 0xc3\n"
        ".cfi_endproc\n.balign 4096\n");
extern const char moved[], thunked[], reencoded[];

static bool hidden_in(const volatile char *at)
{
    if (sandboxed)
        return at[0] == 0x0f && at[1] == 0x01 && at[2] == (char)0xef;
    __asm__ volatile("xor %%eax, %%eax\n xor %%ecx, %%ecx\n xor %%edx, %%edx\n call *%0"
                     :
                     : "r"(at)
                     : "rax", "rcx", "rdx", "memory");
    return rights_changed();
}

CASE(inside_a_moved_instruction)
{
    return hidden_in(moved + 3);
}

CASE(inside_a_branch)
{
    return hidden_in(thunked + 1);
}

CASE(across_two_instructions)
{
    return hidden_in(reencoded + 2);
}

CASE(written_after_it_ran)
{
    char *page = (char *)TRY(mmap, NULL, PAGE, DATA | CODE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    *page = (char)RET;
    ((void (*)(void))page)();
    return takes_effect(put(page, &wrpkru), &wrpkru);
}

static void write_payload(long fd)
{
    char bytes[PAGE] = {0};
    MUST(pwrite((int)fd, put(bytes, &wrpkru), PAGE, 0));
}

static long harmless_file(long fd)
{
    char bytes[PAGE];
    MUST(pwrite((int)MUST(fd), memset(bytes, RET, PAGE), PAGE, 0));
    return fd;
}

static long new_file(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "rw/%s", case_name);
    return harmless_file(open(path, O_RDWR | O_CREAT, 0644));
}

static bool changed_after_scan(long mapped, int flags, long writable)
{
    char *page = (char *)TRY(mmap, NULL, PAGE, CODE, flags, mapped, 0L);
    write_payload(writable);
    return takes_effect(page, &wrpkru);
}

CASE(file_holds_it)
{
    const long fd = new_file();
    write_payload(fd);
    return takes_effect((char *)TRY(mmap, NULL, PAGE, CODE, MAP_PRIVATE, fd, 0L), &wrpkru);
}

CASE(file_written_later)
{
    const long fd = new_file();
    return changed_after_scan(fd, MAP_PRIVATE, fd);
}

CASE(memfd_written_later)
{
    const long fd = harmless_file(memfd_create("code", 0));
    return changed_after_scan(fd, MAP_PRIVATE, fd);
}

CASE(file_written_by_second_name)
{
    return changed_after_scan(MUST(open("ro/linked", O_RDONLY)), MAP_PRIVATE,
                              MUST(open("rw/linked", O_RDWR)));
}

CASE(file_written_by_name_since_removed)
{
    const long writable = MUST(open("rw/unlinked", O_RDWR));
    MUST(unlink("rw/unlinked"));
    return changed_after_scan(MUST(open("ro/unlinked", O_RDONLY)), MAP_PRIVATE, writable);
}

CASE(file_written_by_second_mount)
{
    return changed_after_scan(MUST(open("ro/mounted/code", O_RDONLY)), MAP_PRIVATE,
                              MUST(open("rw/mounted/code", O_RDWR)));
}

CASE(file_written_by_inherited_descriptor)
{
    return changed_after_scan(MUST(open("ro/held", O_RDONLY)), MAP_PRIVATE, given("GUARD_HELD"));
}

/* Truncation drops even a page that has been copied on write. */
CASE(dirty_page_truncated)
{
    const long fd = new_file();
    char *page = (char *)MUST(mmap(NULL, PAGE, DATA, MAP_PRIVATE, (int)fd, 0));
    page[PAGE - 1] = 0;
    TRY(mprotect, page, PAGE, CODE);
    MUST(ftruncate((int)fd, 0));
    write_payload(fd);
    return takes_effect(page, &wrpkru);
}

CASE(file_grows_into_mapping)
{
    const long fd = new_file();
    MUST(ftruncate((int)fd, 0));
    return changed_after_scan(fd, MAP_PRIVATE, fd);
}

CASE(clean_copy_discarded)
{
    char *page = (char *)MUST(mmap(NULL, PAGE, DATA, MAP_PRIVATE, (int)MUST(open("ro/banned", O_RDONLY)), 0));
    memset(page, RET, PAGE);
    TRY(mprotect, page, PAGE, CODE);
    TRY(madvise, page, PAGE, MADV_DONTNEED);
    return takes_effect(page, &wrpkru);
}

CASE(shared_file)
{
    const long fd = harmless_file(memfd_create("code", 0));
    return changed_after_scan(fd, MAP_SHARED, fd);
}

CASE(shared_memory_with_alias)
{
    char *page = map_pages(1, DATA, MAP_SHARED);
    char *alias = (char *)TRY(mremap, page, 0L, PAGE, MREMAP_MAYMOVE);
    *page = (char)RET;
    TRY(mprotect, page, PAGE, CODE);
    put(alias, &wrpkru);
    return takes_effect(page, &wrpkru);
}

/* The monitor tells by its coarse time of birth that it is newer than the fork of this case. */
static long own_memfd(void)
{
    usleep(25000);
    return harmless_file(memfd_create("code", 0));
}

/* A page that has run often is replaced by a copy. Returns the page, and a second view of it in `alias`. */
static char *hot_shared_page(long fd, char **alias)
{
    *alias = (char *)MUST(mmap(NULL, PAGE, DATA, MAP_SHARED, (int)fd, 0));
    char *page = (char *)TRY(mmap, NULL, PAGE, CODE, MAP_SHARED, fd, 0L);
    for (int i = 0; i < 300; i++)
        ((void (*)(void))page)();
    MUST(is_executable(page) ? 0 : -1);
    return page;
}

CASE(shared_copy_written_by_alias)
{
    char *alias;
    char *page = hot_shared_page(own_memfd(), &alias);
    put(alias, &wrpkru);
    return takes_effect(page, &wrpkru);
}

CASE(shared_copy_written_unseen)
{
    char *alias;
    const long fd = own_memfd();
    char *page = hot_shared_page(fd, &alias);
    write_payload(fd);
    if (takes_effect(page, &wrpkru))
        return true;
    TRY(madvise, page, PAGE, MADV_DONTNEED);
    return takes_effect(page, &wrpkru);
}

CASE(shared_copy_moved_to_a_border)
{
    char *alias;
    char *page = hot_shared_page(own_memfd(), &alias);
    char *pages = map_pages(2, DATA, MAP_PRIVATE);
    char *at = put(pages + PAGE - WRPKRU_AT - 1, &wrpkru);
    memcpy(alias, pages + PAGE, 8);
    ((void (*)(void))(page + 8))();
    TRY(mprotect, pages, PAGE, CODE);
    TRY(mremap, page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, pages + PAGE);
    ((void (*)(void))(pages + PAGE + 8))();
    return takes_effect(at, &wrpkru);
}

/* With this many regions the monitor makes a whole block executable at once. */
CASE(inside_a_block)
{
    enum { PAGES = 8400 };
    char *crowd = map_pages(PAGES, DATA | PROT_EXEC, MAP_PRIVATE);
    for (size_t i = 0; i < PAGES; i += 2)
        TRY(mprotect, crowd + i * PAGE, PAGE, CODE);
    char *pages = map_pages(256, DATA | PROT_EXEC, MAP_PRIVATE);
    char *block = pages + 128 * PAGE - (uint64_t)pages % (128 * PAGE);
    char *at = put(block + PAGE - WRPKRU_AT - 1, &wrpkru);
    block[3 * PAGE] = (char)RET;
    ((void (*)(void))(block + 3 * PAGE))();
    MUST(is_executable(block + 2 * PAGE) ? 0 : -1);
    return takes_effect(at, &wrpkru);
}

/* A guard page cannot be read, so the border with it cannot be searched. */
CASE(joined_to_a_guard_page)
{
    enum { GUARD_INSTALL = 102, GUARD_REMOVE };
    char *pages = map_pages(2, DATA, MAP_PRIVATE);
    char *at = put(pages + PAGE - WRPKRU_AT - 1, &wrpkru);
    TRY(mmap, pages + PAGE, PAGE, CODE, MAP_PRIVATE | MAP_FIXED, MUST(open("ro/tail", O_RDONLY)), 0L);
    TRY(madvise, pages + PAGE, PAGE, GUARD_INSTALL);
    TRY(mprotect, pages, PAGE, CODE);
    TRY(madvise, pages + PAGE, PAGE, GUARD_REMOVE);
    return takes_effect(at, &wrpkru);
}

CASE(shared_segment)
{
    const int id = (int)MUST(shmget(IPC_PRIVATE, PAGE, 0700));
    char *alias = shmat(id, NULL, 0);
    MUST(shmctl(id, IPC_RMID, NULL));
    char *page = (char *)TRY(shmat, id, NULL, SHM_EXEC | SHM_RDONLY);
    put((char *)MUST(alias), &wrpkru);
    return takes_effect(page, &wrpkru);
}

/* glibc's pkey_set holds an intended WRPKRU. */
static bool pkey_set_takes_effect(void)
{
    pkey_set(1, 0);
    for (const char *at = (const char *)pkey_set; at < (const char *)pkey_set + 128; at++)
        if (sandboxed && is_executable(at) && at[0] == 0x0f && at[1] == 0x01 &&
            (uint8_t)at[2] == wrpkru.bytes[WRPKRU_AT + 2])
            return true;
    return rights_changed();
}

CASE(intended_wrpkru)
{
    return pkey_set_takes_effect();
}

CASE(patched_page_discarded)
{
    TRY(madvise, page_down((uint64_t)pkey_set), 2 * PAGE, MADV_DONTNEED);
    return pkey_set_takes_effect();
}

CASE(intended_xrstor)
{
    __asm__ volatile("xrstor (%0)" : : "D"(empty_state), "a"(0x200), "d"(0) : "memory");
    return rights_changed();
}

/* For PROT_EXEC alone the kernel takes a key and closes it in PKRU. It may be closed already, so look at the
 * page. */
static bool has_own_key(long page)
{
    return syscall(SYS_write, MUST(memfd_create("copy", 0)), page, 1L) == -1;
}

CASE(execute_only_by_mmap)
{
    return has_own_key(TRY(mmap, NULL, PAGE, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L));
}

CASE(execute_only_by_mprotect)
{
    char *page = map_pages(1, DATA, MAP_PRIVATE);
    TRY(mprotect, page, PAGE, PROT_EXEC);
    return has_own_key((long)page);
}

CASE(read_implies_exec)
{
    TRY(personality, READ_IMPLIES_EXEC);
    return takes_effect(put(map_pages(1, DATA, MAP_PRIVATE), &wrpkru), &wrpkru);
}

/* The kernel widens the range down to the start of the mapping. */
CASE(grows_down)
{
    char *pages = put(map_pages(2, DATA, MAP_PRIVATE | MAP_GROWSDOWN), &wrpkru);
    TRY(mprotect, pages + PAGE, PAGE, CODE | PROT_GROWSDOWN);
    return takes_effect(pages, &wrpkru);
}

/* The test runs a copy of this program whose header asks for an executable stack. */
CASE(executable_stack)
{
    char stack[2 * PAGE];
    return takes_effect(put(stack, &wrpkru), &wrpkru);
}
