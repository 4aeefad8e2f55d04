// A Class tells its modifiers, kind, protection domain and signers, whether the VM or the library answers.

import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Modifier;
import java.net.URI;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.security.cert.Certificate;
import java.util.Arrays;
import java.util.List;

public class Mirrors {
    private static final class Secret {}

    protected interface Guarded {}

    enum Color { RED { } }

    public static class Guest {}

    static final class Host extends ClassLoader {
        Class<?> define(ProtectionDomain domain) throws Exception {
            byte[] bytes = guest();
            return defineClass(null, bytes, 0, bytes.length, domain);
        }

        void sign(Class<?> type, Object... signers) {
            setSigners(type, signers);
        }
    }

    static byte[] guest() throws Exception {
        try (InputStream in = Mirrors.class.getResourceAsStream("Mirrors$Guest.class")) {
            return in.readAllBytes();
        }
    }

    static void describe(String name, Class<?> type) {
        System.out.println(name + ": " + Modifier.toString(type.getModifiers()) + " 0x" + Integer.toHexString(type.getModifiers())
                + " array " + type.isArray() + " primitive " + type.isPrimitive() + " interface " + type.isInterface()
                + " enum " + type.isEnum() + " of " + type.getComponentType());
    }

    public static void main(String[] args) throws Exception {
        for (Class<?> type : List.of(Object.class, Class.class, Comparable.class, void.class, int.class, int[][].class,
                Secret.class, Secret[].class, Guarded.class, Guarded[].class, Color.class, Color.RED.getClass(),
                Deprecated.class, new Object() { }.getClass())) {
            describe(type.getName(), type);
        }
        Runnable lambda = () -> { };
        describe("lambda", lambda.getClass());
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(guest(), false).lookupClass();
        describe("hidden", hidden);
        System.out.println("hidden shares the domain: " + (hidden.getProtectionDomain() == Mirrors.class.getProtectionDomain()));

        CodeSource source = new CodeSource(URI.create("file:/guest/").toURL(), (Certificate[]) null);
        ProtectionDomain domain = new ProtectionDomain(source, null);
        Host host = new Host();
        Class<?> guest = host.define(domain);
        System.out.println("given domain: " + (guest.getProtectionDomain() == domain));
        System.out.println("its array's: " + (guest.arrayType().getProtectionDomain() == domain));
        System.out.println("boot class: " + String.class.getProtectionDomain().getCodeSource());
        System.out.println("application class: " + Mirrors.class.getProtectionDomain().getCodeSource().getLocation().getProtocol());

        System.out.println("unsigned: " + Arrays.toString(guest.getSigners()));
        host.sign(guest, "one", "two");
        host.sign(guest.arrayType(), "three");
        guest.getSigners()[0] = "changed";
        System.out.println("signed: " + Arrays.toString(guest.getSigners()) + " " + Arrays.toString(guest.arrayType().getSigners()));
    }
}
