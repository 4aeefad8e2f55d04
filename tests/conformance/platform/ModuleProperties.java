// flags: -Djdk.module.addmods.0=absent.module -Djdk.module.limitmods=java.base -Djdk.module.pathway=kept
// The properties that carry the module options cannot be set with -D.
public class ModuleProperties {
    public static void main(String[] args) {
        System.out.println(ModuleLayer.boot().findModule("java.sql").isPresent());
        System.out.println(System.getProperty("jdk.module.pathway"));
    }
}
