public class Greeter {
    public static void main(String[] args) {
        System.out.println("greeting on " + System.getProperty("java.vm.name").split(" ")[0]);
    }
}
