/* Dies of a real page fault. */
int main(void)
{
    __asm__ volatile("movb $0, 8");
    return 0;
}
