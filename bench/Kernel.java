/** A piece of work to be timed. The constructor, which is not timed, prepares any input. */
interface Kernel {
    /**
     * Does one round of work, about 0.3 ms of it on HotSpot, and returns a checksum of the result
     * that depends on the seed alone.
     */
    long round(int seed);
}
