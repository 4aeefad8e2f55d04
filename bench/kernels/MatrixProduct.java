/** Nested loops over arrays of arrays of doubles. */
final class MatrixProduct implements Kernel {
    private static final int SIZE = 72;

    @Override
    public long round(int seed) {
        double[][] product = multiply(matrix(seed), matrix(seed + 1));
        double trace = 0;
        for (int i = 0; i < SIZE; i++) {
            trace += product[i][i];
        }
        return Double.doubleToLongBits(trace);
    }

    private static double[][] matrix(int seed) {
        double[][] matrix = new double[SIZE][SIZE];
        for (int i = 0; i < SIZE; i++) {
            for (int j = 0; j < SIZE; j++) {
                matrix[i][j] = (i - j + seed) * 0.37;
            }
        }
        return matrix;
    }

    private static double[][] multiply(double[][] left, double[][] right) {
        double[][] product = new double[left.length][right[0].length];
        for (int i = 0; i < product.length; i++) {
            for (int j = 0; j < product[i].length; j++) {
                double sum = 0;
                for (int k = 0; k < right.length; k++) {
                    sum += left[i][k] * right[k][j];
                }
                product[i][j] = sum;
            }
        }
        return product;
    }
}
