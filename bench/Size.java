/** The two sizes at which an item of the width list is timed. */
enum Size {
    small,
    large;

    int of(int ifSmall, int ifLarge) {
        return this == small ? ifSmall : ifLarge;
    }
}
