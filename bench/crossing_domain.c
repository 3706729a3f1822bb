/* The domain that bench-crossing calls. */
long successor(long number);

long successor(long number)
{
    return number + 1;
}
