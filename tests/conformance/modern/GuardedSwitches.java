// release: 21
// A pattern switch restarts after each guard that fails, and takes qualified enum constants as labels.

import java.util.Arrays;

public class GuardedSwitches {
    sealed interface Piece {}
    enum Suit implements Piece { HEARTS, SPADES {} }
    enum Rank implements Piece { HEARTS, ACE }
    record Joker(int worth) implements Piece {}

    static boolean guard(String name, boolean result) {
        print("  guard", name);
        return result;
    }

    static String piece(Piece value) {
        return switch (value) {
            case Joker(int worth) when guard("high", worth > 9) -> "high";
            case Suit.HEARTS -> "suit of hearts";
            case Joker(int worth) when guard("low", worth > 0) -> "low";
            case Suit.SPADES -> "spades";
            case Rank.HEARTS -> "rank of hearts";
            case Rank rank when guard("rank", false) -> "never";
            case Piece other -> "other";
        };
    }

    /** The same labels again, linked once the enums have been initialized. */
    static String later(Piece value) {
        return switch (value) {
            case Suit.SPADES -> "spades";
            case Rank rank when guard("rank", rank == Rank.ACE) -> "ace";
            case Rank.HEARTS -> "rank of hearts";
            default -> "other";
        };
    }

    static String suit(Suit value) {
        return switch (value) {
            case null -> "null";
            case Suit any when guard("first", false) -> "never";
            case SPADES -> "spades";
            case Suit any -> "any";
        };
    }

    public static void main(String[] args) {
        for (int worth : new int[] {10, 1, 0}) print(piece(new Joker(worth)));
        for (Piece value : new Piece[] {Suit.HEARTS, Suit.SPADES, Rank.HEARTS, Rank.ACE, new Joker(1)})
            print(piece(value), later(value));
        print(suit(Suit.HEARTS), suit(Suit.SPADES), suit(null));
    }

    static void print(Object... values) {
        System.out.println(Arrays.toString(values));
    }
}
