import java.io.File;
import java.util.Arrays;
import org.jacoco.core.tools.ExecFileLoader;

/** Prints the probes in one of JaCoCo's files. */
public class Coverage {
    public static void main(String[] args) throws Exception {
        var loader = new ExecFileLoader();
        loader.load(new File(args[0]));
        for (var data : loader.getExecutionDataStore().getContents()) {
            System.out.println(data.getName() + " " + Arrays.toString(data.getProbes()));
        }
    }
}
