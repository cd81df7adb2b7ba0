import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;

public final class Race {
    static double sink;

    static long heap() {
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getCollectionUsage() != null)
            .mapToLong(pool -> pool.getCollectionUsage().getUsed())
            .sum();
    }

    static long time(boolean isOurs, double[][] rows) {
        long start = System.nanoTime();
        for (double[] row : rows) sink += isOurs ? Model.predict(row)[0] : Peer.score(row);
        return System.nanoTime() - start;
    }

    public static void main(String[] arguments) throws Exception {
        heap(); // The first call loads classes of its own.
        long before = heap();
        long start = System.nanoTime();
        Model.predict(new double[Model.N_FEATURES]);
        System.out.println(System.nanoTime() - start);
        System.out.println(heap() - before);

        byte[] bytes = Files.readAllBytes(Paths.get("rows"));
        DoubleBuffer cells = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asDoubleBuffer();
        double[][][] parts = new double[cells.remaining() / Model.N_FEATURES / 100][100][Model.N_FEATURES];
        for (double[][] rows : parts) for (double[] row : rows) cells.get(row);
        long[][] best = new long[2][parts.length];
        for (long[] times : best) Arrays.fill(times, Long.MAX_VALUE);
        for (start = System.nanoTime(); System.nanoTime() - start < 1e9 * Integer.parseInt(arguments[0]); ) {
            for (int who = 0; who < 2; who++) {
                for (int i = 0; i < parts.length; i++) {
                    best[who][i] = Math.min(best[who][i], time(who == 0, parts[i]));
                }
            }
        }
        for (long[] times : best) System.out.println(Arrays.stream(times).sum());
        for (double[][] rows : parts) for (double[] row : rows) System.out.println(Model.predict(row)[0]);
    }
}
