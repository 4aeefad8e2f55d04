/** What both generators write. Program number 7 is the class P7. */
public abstract class Program {
    /** How many sets of inputs it is to get. */
    public abstract int rounds();

    /** Plays the round that the world has begun, and may go on to play the rest. */
    public abstract long run(World w);
}
