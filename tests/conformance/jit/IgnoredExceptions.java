// flags: -XX:-OmitStackTraceInFastThrow
// What hot instructions throw reaches the right handler, whole if it is looked at, even on a full stack.
public class IgnoredExceptions {
    private static final int[] NUMBERS = {3, 0, -1, 5};
    private static final Object[] THINGS = {"text", 1, null};
    private static final Object[] STRINGS = new String[1];

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 100_000; i++) {
            sum = sum * 31 + ignoring(i) + looking(i);
        }
        System.out.println(sum);
        for (int i = 0; i < 20; i++) {
            sum += descend(i) > 0 ? 1 : 0;
        }
        System.out.println(sum);
    }

    private static int risky(int i) {
        return switch (i % 6) {
            case 0 -> NUMBERS[i % 7];
            case 1 -> 60 / NUMBERS[i % 4 ^ 2];
            case 2 -> new byte[NUMBERS[i % 4]].length;
            case 3 -> ((String) THINGS[i % 5 % 2]).length();
            case 4 -> THINGS[i % 5 % 3].hashCode();
            default -> (STRINGS[0] = THINGS[i % 5 % 2]).hashCode();
        };
    }

    private static int ignoring(int i) {
        try {
            return risky(i);
        } catch (IndexOutOfBoundsException e) {
            return -1;
        } catch (ArithmeticException | NegativeArraySizeException e) {
            return -2;
        } catch (NullPointerException e) {
            return -3;
        } catch (RuntimeException e) {
            return -4;
        }
    }

    private static int looking(int i) {
        try {
            return risky(i);
        } catch (RuntimeException e) {
            return i % 101 == 0 ? e.toString().hashCode() + e.getStackTrace()[0].getLineNumber() : 0;
        }
    }

    /** Near the end of the stack, there is no room to make the exception. */
    private static int descend(int i) {
        try {
            return NUMBERS[4 + i];
        } catch (ArrayIndexOutOfBoundsException e) {
            try {
                return descendBy(40, i) + e.getMessage().length();
            } catch (StackOverflowError full) {
                return 1;
            }
        }
    }

    private static int descendBy(int frames, int i) {
        return frames == 0 ? descend(i) : descendBy(frames - 1, i) + 1;
    }
}
