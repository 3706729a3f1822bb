/* Prints what dladdr knows of a function in the program, and of one in its library. */
void describe(const void *address);

int main(void)
{
    describe((const void *)main);
    describe((const void *)describe);
    return 0;
}
