// only: 17
// The library's @Contended classes and fields lie a cache line away from their neighbours.
import java.lang.reflect.Field;
import sun.misc.Unsafe;

public class ContendedCells {
    public static void main(String[] args) throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Unsafe unsafe = (Unsafe) instance.get(null);
        Class<?> cell = Class.forName("java.util.concurrent.atomic.Striped64$Cell");
        System.out.println(unsafe.objectFieldOffset(cell.getDeclaredField("value")) >= 64);
        Class<?> pool = java.util.concurrent.ForkJoinPool.class;
        long control = unsafe.objectFieldOffset(pool.getDeclaredField("ctl"));
        System.out.println(Math.abs(control - unsafe.objectFieldOffset(pool.getDeclaredField("mode"))) >= 64);
    }
}
