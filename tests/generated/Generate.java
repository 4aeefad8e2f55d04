import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.ToolProvider;

/** Generate FIRST COUNT FOLDER: writes those programs' classes. Even ones are Java, and odd ones bytecode. */
public final class Generate {
    /** Few enough that javac's trees stay small, and enough to share the cost of starting it. */
    private static final int SOURCES_AT_ONCE = 100;

    public static void main(String[] args) throws IOException {
        int first = Integer.parseInt(args[0]), count = Integer.parseInt(args[1]);
        Path folder = Path.of(args[2]);
        List<String> sources = new ArrayList<>();
        for (int number = first; number < first + count; number++) {
            String name = "P" + number;
            Dice dice = new Dice(number);
            if (number % 2 == 0) {
                String text = new SourceProgram(name, dice).text();
                sources.add(Files.writeString(folder.resolve(name + ".java"), text).toString());
            } else {
                Files.write(folder.resolve(name + ".class"), new BytecodeProgram(name, dice).bytes());
            }
        }
        for (int from = 0; from < sources.size(); from += SOURCES_AT_ONCE) {
            compile(sources.subList(from, Math.min(from + SOURCES_AT_ONCE, sources.size())));
        }
    }

    private static void compile(List<String> sources) {
        // HotSpot would spend longer on linking each concatenation than on the rest of the program.
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-Xlint:none", "-XDstringConcat=inline"));
        arguments.addAll(sources);
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new)) != 0) {
            throw new AssertionError("a generated program does not compile");
        }
    }
}
