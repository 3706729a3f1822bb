/** As an immediate, the constant is the bytes 0F AE 28 12, which begin with an XRSTOR. */
public class BannedConstant {
    static int mix(int value) {
        for (int i = 0; i < 1000; i++) value = (value * 31 + i) ^ 0x1228AE0F;
        return value;
    }

    public static void main(String[] arguments) {
        int value = 1;
        for (int round = 0; round < 20000; round++) value = mix(value + round);
        System.out.println(value);
    }
}
