/* Rules that follow from the table of mounts, which these tests make up, and from inherited descriptors. */
#include "cli_fixture.h"

#include "cli/profile/aliases.h"

#include <fcntl.h>

/* In `lines`, @ stands for the working folder. */
static void add_aliases(const char *lines, const inherited_list *inherited)
{
    text_buffer text = {0};
    for (const char *next = format(&fixture.context, "1 0 8:1 / / rw - ext4 /dev/a rw\n%s", lines);
         *next != '\0'; next++)
        append_text(&fixture.context, &text, *next == '@' ? fixture.folder : next,
                    *next == '@' ? strlen(fixture.folder) : 1);
    mount_list mounts = {0};
    assert_true(mounts_parse(&fixture.context, text.items, &mounts));
    aliases_add(&fixture.context, &mounts, inherited != NULL ? inherited : &(inherited_list){0},
                &fixture.plan.rules);
    compile_fixture();
}

TEST(other_names_of_writable_files_are_marked)
{
    load("files: {write: data/w}");
    add_aliases("2 1 8:1 @/data /m/out\\040er rw shared:1 - ext4 /dev/a rw\n"
                "3 1 8:1 @/data/w/sub /m/inner ro - ext4 /dev/a rw\n"
                "4 1 8:2 @/data /m/other rw - ext4 /dev/b rw\n"
                "5 1 8:2 /lib @/data/w/mounted rw - ext4 /dev/b rw\n"
                "6 1 8:2 / /m/disk rw - ext4 /dev/b rw\n",
                NULL);
    assert_access("/m/out er/w/file", ACCESS_ALIASED);
    assert_access("/m/out er/beside", 0);
    assert_access("/m/inner/file", ACCESS_ALIASED);
    assert_access("/m/other/w/file", 0);
    assert_access("/m/disk/lib/file", ACCESS_ALIASED);
    assert_access("/m/disk/bin/file", 0);
}

TEST(an_overlay_is_marked_unless_each_layer_is_found_and_closed)
{
    make_folders(at("upper"));
    make_folders(at("a"));
    make_folders(at("b"));
    make_folders(at("c"));
    load("files: {write: upper/a}");
    add_aliases("2 1 0:9 / /written rw - overlay overlay rw,lowerdir=@/a,upperdir=@/upper\n"
                "3 1 0:10 / /closed rw - overlay overlay ro,lowerdir=@/c::@/c\n"
                "4 1 0:11 / /lost rw - overlay overlay ro,lowerdir=@/a:/none\n"
                "5 1 0:12 / /work rw - overlay overlay rw,lowerdir=@/a,upperdir=@/b,workdir=@/upper\n"
                "6 1 0:13 / /data rw - overlay overlay ro,lowerdir+=@/a,datadir+=@/upper\n"
                "7 1 0:14 / /remote rw - overlay overlay ro,lowerdir=@/a:/proc\n",
                NULL);
    assert_access("/written/file", ACCESS_ALIASED);
    assert_access("/closed/file", 0);
    assert_access("/lost/file", ACCESS_ALIASED);
    assert_access("/work/file", ACCESS_ALIASED);
    assert_access("/data/file", ACCESS_ALIASED);
    assert_access("/remote/file", ACCESS_ALIASED);
}

#define CONTAINER                                                                                            \
    "2 1 0:9 / / rw - overlay overlay rw,lowerdir=/host/store/1/fs:2/fs,upperdir=/host/store/3/fs\n"

TEST(a_container_with_a_volume_is_not_marked)
{
    make_folders(at("volume/fs"));
    load("files: {write: volume}");
    add_aliases(CONTAINER "3 2 8:2 /data @/volume rw - ext4 /dev/b rw\n", NULL);
    assert_access("/usr/lib/file", 0);
}

TEST(a_container_whose_layer_is_in_a_volume_is_marked)
{
    make_folders(at("volume/1/fs"));
    load("files: {write: volume}");
    add_aliases(CONTAINER "3 2 8:2 /store @/volume rw - ext4 /dev/b rw\n", NULL);
    assert_access("/usr/lib/file", ACCESS_ALIASED);
}

TEST(a_mount_with_other_owners_is_marked_within_a_write_rule)
{
    load("files: {write: .}");
    add_aliases("2 1 8:1 @/a @/mapped rw,idmapped - ext4 /dev/a rw\n", NULL);
    assert_true(verdict("a/file").access & verdict("mapped/file").access & ACCESS_ALIASED);
    assert_true(verdict("renamed/file").access & ACCESS_ALIASED);
}

TEST(a_mount_with_the_same_owners_is_not_marked_within_a_write_rule)
{
    load("files: {write: .}");
    add_aliases("2 1 8:1 @/b @/plain rw - ext4 /dev/a rw\n", NULL);
    assert_false((verdict("b/file").access | verdict("plain/file").access) & ACCESS_ALIASED);
}

TEST(a_mark_covers_all_that_is_writable_only_if_its_mount_can_be_moved)
{
    make_folders(at("w/folder/mounted"));
    load("files: {write: [w/folder/mounted, other]}");
    add_aliases("2 1 0:9 / @/w/folder/mounted rw - overlay overlay ro,lowerdir=/none\n", NULL);
    assert_false(verdict("other/file").access & ACCESS_ALIASED);
    load("files: {write: [w, other]}");
    add_aliases("2 1 0:9 / @/w/folder/mounted rw - overlay overlay ro,lowerdir=/none\n", NULL);
    assert_true(verdict("other/file").access & ACCESS_ALIASED);
}

TEST(the_profile_is_protected_under_its_other_names)
{
    load("files: {write: m}");
    add_aliases("2 1 8:1 @ @/m rw - ext4 /dev/a rw\n", NULL);
    assert_int_equal(verdict("m/p.yaml").access & RIGHTS_FILE, RIGHTS_READ);
    assert_int_equal(verdict("m/other").access & RIGHTS_FILE, RIGHTS_WRITE);
}

TEST(a_mounted_file_of_a_process_is_denied)
{
    write_file("file", "");
    make_folders(at("folder"));
    load("files: {read: .}");
    add_aliases("2 1 0:5 /12/mem @/file rw - proc proc rw\n"
                "3 1 0:5 /12/net @/folder rw - proc proc rw\n"
                "4 1 0:5 /cpuinfo @/cpuinfo rw - proc proc rw\n",
                NULL);
    assert_access("file", 0);
    assert_contains(verdict("file").denied_by, "/proc/PID");
    assert_access("folder", RIGHTS_READ);
    assert_access("cpuinfo", RIGHTS_READ);
}

TEST(a_file_that_is_open_for_writing_is_marked)
{
    write_file("read", "");
    write_file("written", "");
    load("files: {read: .}");
    const int reader = open("read", O_RDONLY);
    const int writer = open("written", O_WRONLY);
    inherited_list inherited = {0};
    assert_true(inherited_find(&fixture.context, &inherited));
    assert_int_equal(close(reader) | close(writer), 0);
    add_aliases("2 1 8:1 @ /m rw - ext4 /dev/a rw\n", &inherited);
    assert_access("read", RIGHTS_READ);
    assert_access("written", RIGHTS_READ | ACCESS_ALIASED);
    assert_access("/m/written", ACCESS_ALIASED);
}

TEST(a_line_that_is_not_understood_is_an_error)
{
    char line[] = "1 0 8:1 - ext4";
    mount_list mounts = {0};
    assert_false(mounts_parse(&fixture.context, line, &mounts));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(other_names_of_writable_files_are_marked),
        FOLDER_TEST(an_overlay_is_marked_unless_each_layer_is_found_and_closed),
        FOLDER_TEST(a_container_with_a_volume_is_not_marked),
        FOLDER_TEST(a_container_whose_layer_is_in_a_volume_is_marked),
        FOLDER_TEST(a_mount_with_other_owners_is_marked_within_a_write_rule),
        FOLDER_TEST(a_mount_with_the_same_owners_is_not_marked_within_a_write_rule),
        FOLDER_TEST(a_mark_covers_all_that_is_writable_only_if_its_mount_can_be_moved),
        FOLDER_TEST(the_profile_is_protected_under_its_other_names),
        FOLDER_TEST(a_mounted_file_of_a_process_is_denied),
        FOLDER_TEST(a_file_that_is_open_for_writing_is_marked),
        FOLDER_TEST(a_line_that_is_not_understood_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
