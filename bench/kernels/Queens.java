/** Backtracking: recursion, unpredictable branches and small arrays. */
final class Queens implements Kernel {
    private static final int SIZE = 9;
    private final boolean[] columns = new boolean[SIZE];
    private final boolean[] rising = new boolean[2 * SIZE];
    private final boolean[] falling = new boolean[2 * SIZE];

    @Override
    public long round(int seed) {
        long counts = 0;
        for (int column = 0; column < SIZE; column++) {
            counts = counts * 100 + solutionsWith(0, (column + seed) % SIZE);
        }
        return counts;
    }

    private int solutionsWith(int row, int column) {
        if (row == SIZE - 1) {
            return 1;
        }
        mark(row, column, true);
        int count = 0;
        for (int next = 0; next < SIZE; next++) {
            if (isFree(row + 1, next)) {
                count += solutionsWith(row + 1, next);
            }
        }
        mark(row, column, false);
        return count;
    }

    private boolean isFree(int row, int column) {
        return !columns[column] && !rising[row + column] && !falling[row - column + SIZE];
    }

    private void mark(int row, int column, boolean taken) {
        columns[column] = taken;
        rising[row + column] = taken;
        falling[row - column + SIZE] = taken;
    }
}
