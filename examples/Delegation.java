import java.net.URL;
import java.net.URLClassLoader;

/** A loader asks its parent first. Two loaders that each define a class make two classes. */
public class Delegation {
    public static class Plugin {
        public Plugin() {}
    }

    static Object plugin(String name, ClassLoader parent) throws Exception {
        URL[] path = {Delegation.class.getProtectionDomain().getCodeSource().getLocation()};
        ClassLoader loader = new URLClassLoader(name, path, parent);
        return loader.loadClass("Delegation$Plugin").getConstructor().newInstance();
    }

    public static void main(String[] args) throws Exception {
        Plugin shared = (Plugin) plugin("polite", ClassLoader.getSystemClassLoader());
        System.out.println(shared.getClass().getClassLoader().getName());
        Plugin stranger = (Plugin) plugin("isolated", ClassLoader.getPlatformClassLoader());
        System.out.println(stranger);
    }
}
