// flags: --add-opens=java.base/java.lang=ALL-UNNAMED
// The library's LiveStackFrame shows the local variables that a method still needs, hot or cold.
import java.lang.reflect.Method;

public class LiveLocals {
    static StackWalker walker;
    static Method getLocals, longValue;

    static int work(String label, int number, boolean shows) throws Exception {
        int doubled = 2 * number;
        if (shows) {
            Object frame = walker.walk(frames -> frames.findFirst().get());
            Object[] locals = (Object[]) getLocals.invoke(frame);
            System.out.println(locals.length + " " + locals[0] + " " + (int) (long) longValue.invoke(locals[3]));
        }
        return label.length() + doubled;
    }

    static Method open(String owner, String name) throws Exception {
        Method method = Class.forName(owner).getDeclaredMethod(name);
        method.setAccessible(true);
        return method;
    }

    public static void main(String[] args) throws Exception {
        walker = (StackWalker) open("java.lang.LiveStackFrame", "getStackWalker").invoke(null);
        getLocals = open("java.lang.LiveStackFrame", "getLocals");
        longValue = open("java.lang.LiveStackFrame$PrimitiveSlot", "longValue");
        long sum = 0;
        for (int i = 0; i < 500_000; i++) {
            sum += work(i % 2 == 0 ? "even" : "odd", i, i % 50_001 == 0);
        }
        System.out.println(sum);
    }
}
