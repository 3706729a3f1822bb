import java.util.HashMap;
import java.util.Map;

/** Prints the nanoseconds of the fastest batch. The early ones warm the JIT up. */
public class Warm {
    static final int KEYS = 1000, STEPS = 100_000, BATCHES = 200;

    static int batch() {
        Map<String, Integer> counts = new HashMap<>();
        for (int i = 0; i < STEPS; i++) counts.merge("key" + i % KEYS, 1, Integer::sum);
        return counts.keySet().stream().sorted().mapToInt(counts::get).sum();
    }

    public static void main(String[] arguments) {
        long fastest = Long.MAX_VALUE;
        for (int i = 0; i < BATCHES; i++) {
            long start = System.nanoTime();
            if (batch() != STEPS) throw new AssertionError("wrong count");
            fastest = Math.min(fastest, System.nanoTime() - start);
        }
        System.out.println(fastest);
    }
}
