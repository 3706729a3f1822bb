import java.util.stream.LongStream;

/** What the JVM does with signals, threads and children. */
public class Tour {
    static int length(String text) {
        try {
            return text.length();
        } catch (NullPointerException fault) {
            return 1;
        }
    }

    static int recurse(int depth) {
        return recurse(depth + 1) + 1;
    }

    public static void main(String[] arguments) throws Exception {
        // Once compiled, the null check is a SIGSEGV.
        int faults = 0;
        for (int i = 1; i <= 1_000_000; i++) faults += length(i % 100_000 == 0 ? null : "");
        System.out.println(faults);
        try {
            recurse(0);
        } catch (StackOverflowError overflow) {
            System.out.println("overflow");
        }
        System.out.println(LongStream.range(0, 1_000_000).parallel().boxed().reduce(0L, Long::sum));
        System.gc();
        System.out.println(new ProcessBuilder("sh", "-c", "exit 3").start().waitFor());
    }
}
