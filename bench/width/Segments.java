// release: 25
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.*;

/** Fills and sums 16 or 4,096 ints outside the heap. */
final class Segments extends Item {
    private final MemorySegment segment;
    private final int count;

    Segments(Size size) {
        super(size.of(1_500, 6));
        count = size.of(16, 4_096);
        segment = Arena.ofConfined().allocate(JAVA_INT, count);
    }

    @Override
    long step(int i) {
        for (int at = 0; at < count; at++) {
            segment.setAtIndex(JAVA_INT, at, at ^ i);
        }
        int sum = 0;
        for (int at = 0; at < count; at++) {
            sum += segment.getAtIndex(JAVA_INT, at);
        }
        return sum;
    }
}
