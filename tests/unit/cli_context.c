/* The command's memory. */
#include "cli_fixture.h"

TEST(allocations_are_zeroed_aligned_and_apart)
{
    static const uint8_t zeros[1200];
    static uint8_t *made[sizeof zeros];
    struct context context = {0};
    /* The second round gets the memory that the first has soiled. */
    for (size_t round = 0; round < 2; round++) {
        for (size_t size = 0; size < sizeof zeros; size++) {
            made[size] = allocate(&context, size);
            assert_int_equal((uintptr_t)made[size] % _Alignof(max_align_t), 0);
            assert_memory_equal(made[size], zeros, size);
            memset(made[size], (int)(size % 255 + 1), size);
        }
        for (size_t size = 0; size < sizeof zeros; size++)
            for (size_t i = 0; i < size; i++)
                assert_int_equal(made[size][i], size % 255 + 1);
        context_free(&context);
    }
}

TEST(equal_texts_share_one_copy)
{
    struct context context = {0};
    char text[] = "one";
    const char *first = share_text(&context, text);
    text[0] = 'O';
    assert_string_equal(share_text(&context, text), "One");
    assert_string_equal(first, "one");
    assert_ptr_equal(share_text(&context, "one"), first);
    context_free(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_are_zeroed_aligned_and_apart),
        cmocka_unit_test(equal_texts_share_one_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
