import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;

/** Arbitrary-precision arithmetic: long products, quotients and sums of money. */
final class BigNumbers implements Kernel {
    private static final BigDecimal RATE = new BigDecimal("1.00375");

    @Override
    public long round(int seed) {
        BigInteger binomial = BigInteger.ONE;
        for (int k = 1; k <= 800; k++) {
            binomial = binomial.multiply(BigInteger.valueOf(2000 + seed - k));
            binomial = binomial.divide(BigInteger.valueOf(k));
        }
        BigDecimal savings = BigDecimal.ZERO;
        for (int month = 0; month < 2000; month++) {
            savings = savings.add(BigDecimal.valueOf(seed)).multiply(RATE);
            savings = savings.setScale(2, RoundingMode.HALF_EVEN);
        }
        return binomial.pow(2).toString().hashCode() + savings.unscaledValue().longValue();
    }
}
