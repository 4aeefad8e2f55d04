// release: 25
// Reflection cannot run the signature polymorphic methods of a MethodHandle or a VarHandle.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.InvocationTargetException;

public class ReflectedHandles {
    static void attempt(Class<?> owner, String name, Object handle) throws Exception {
        try {
            System.out.println(owner.getMethod(name, Object[].class).invoke(handle, (Object) new Object[0]));
        } catch (InvocationTargetException e) {
            System.out.println(name + ": " + e.getCause().getClass());
        }
    }

    public static void main(String[] args) throws Exception {
        attempt(MethodHandle.class, "invoke", MethodHandles.zero(int.class));
        attempt(MethodHandle.class, "invokeExact", MethodHandles.zero(int.class));
        for (VarHandle.AccessMode mode : VarHandle.AccessMode.values()) {
            attempt(VarHandle.class, mode.methodName(), MethodHandles.arrayElementVarHandle(int[].class));
        }
    }
}
