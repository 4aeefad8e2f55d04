// Threads keep calling a method while another thread drops its compiled code.

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.ArrayList;
import java.util.List;

public class DroppedCode {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle ROUND = SITE.dynamicInvoker();
    static final int ROUNDS = 6;

    static int round() {
        try {
            return (int) ROUND.invokeExact();
        } catch (Throwable t) {
            throw new AssertionError(t);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        List<Thread> callers = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            callers.add(new Thread(() -> {
                while (round() < ROUNDS) {
                    Thread.yield();
                }
            }));
        }
        callers.forEach(Thread::start);
        for (int round = 1; round <= ROUNDS; round++) {
            Thread.sleep(40);
            SITE.setTarget(MethodHandles.constant(int.class, round));
            MutableCallSite.syncAll(new MutableCallSite[] {SITE});
        }
        for (Thread caller : callers) {
            caller.join();
        }
        System.out.println("every caller saw round " + round());
    }
}
