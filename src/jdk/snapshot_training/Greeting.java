import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;

/** The least that a program does. It runs first, so that what it needs lies together. */
public class Greeting {
    public static void main(String[] args) throws IOException {
        try (PrintStream out = silentStream()) {
            out.println("Hello");
        }
    }

    /** A stream that is built as System.out is. */
    static PrintStream silentStream() throws IOException {
        return new PrintStream(new BufferedOutputStream(new FileOutputStream("/dev/null")), true);
    }
}
