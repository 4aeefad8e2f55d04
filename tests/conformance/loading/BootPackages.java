// The boot loader lists only packages that it can describe, also once it has defined a proxy class.

import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Objects;

public class BootPackages {
    public static void main(String[] args) {
        Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> null);
        Package[] packages = Package.getPackages();
        System.out.println("all described: " + Arrays.stream(packages).allMatch(Objects::nonNull));
        System.out.println("java.lang: " + Arrays.asList(packages).contains(Object.class.getPackage()));
    }
}
