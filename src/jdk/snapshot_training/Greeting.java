/** The least that a program does. It runs first, so that what it needs lies together. */
public class Greeting {
    public static void main(String[] args) {
        System.out.println("Hello");
    }
}
