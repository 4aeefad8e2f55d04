// Two threads that enter a circle of superclasses at different classes both get ClassCircularityError.
import java.util.concurrent.Phaser;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;

public class CircleFromBothEnds extends ClassLoader {
    static {
        registerAsParallelCapable();
    }

    final Phaser bothLocked = new Phaser(2);

    @Override
    protected Class<?> findClass(String name) {
        // The first time, each thread waits here until the other holds the lock for its own class.
        if (bothLocked.getPhase() == 0) {
            bothLocked.arriveAndAwaitAdvance();
        }
        ClassWriter writer = new ClassWriter(0);
        writer.visit(Opcodes.V1_8, Opcodes.ACC_PUBLIC, name, null, name.equals("Hen") ? "Egg" : "Hen", null);
        byte[] bytes = writer.toByteArray();
        return defineClass(name, bytes, 0, bytes.length);
    }

    public static void main(String[] args) throws Exception {
        ClassLoader loader = new CircleFromBothEnds();
        String[] names = {"Hen", "Egg"};
        Object[] outcomes = new Object[2];
        Thread[] threads = new Thread[2];
        for (int i = 0; i < 2; i++) {
            int own = i;
            threads[i] = new Thread(() -> {
                try {
                    outcomes[own] = loader.loadClass(names[own]);
                } catch (ClassNotFoundException | LinkageError e) {
                    outcomes[own] = e.getClass();
                }
            });
            threads[i].start();
        }
        for (int i = 0; i < 2; i++) {
            threads[i].join();
            System.out.println(names[i] + ": " + outcomes[i]);
        }
    }
}
