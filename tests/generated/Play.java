/** Play FIRST COUNT: runs those programs. Their digests go to standard error, as the VM logs to standard output. */
public final class Play {
    public static void main(String[] args) throws ReflectiveOperationException {
        int first = Integer.parseInt(args[0]), count = Integer.parseInt(args[1]);
        for (int number = first; number < first + count; number++) {
            Program program = (Program) Class.forName("P" + number).getConstructor().newInstance();
            World world = new World(number, program.rounds());
            while (world.advance()) {
                try {
                    world.mix(program.run(world));
                } catch (RuntimeException e) {
                    world.mix(e);
                }
            }
            System.err.println("P" + number + " " + Long.toHexString(world.digest()));
        }
    }
}
