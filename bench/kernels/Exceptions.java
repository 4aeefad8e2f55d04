/** Exceptions with stack traces, thrown through a few frames and finally blocks. */
final class Exceptions implements Kernel {
    private static final class Rejected extends Exception {
        private static final long serialVersionUID = 1;
        final int amount;

        Rejected(int amount) {
            super("over the limit");
            this.amount = amount;
        }
    }

    private int audits;

    @Override
    public long round(int seed) {
        audits = 0;
        long total = 0;
        for (int i = 0; i < 5000; i++) {
            try {
                total += approve((i * 37 + seed) % 100, i % 3);
            } catch (Rejected rejected) {
                total -= rejected.amount;
            }
        }
        return total * audits;
    }

    private int approve(int amount, int levels) throws Rejected {
        try {
            if (levels > 0) {
                return approve(amount, levels - 1) + 1;
            }
            if (amount > 85) {
                throw new Rejected(amount);
            }
            return amount;
        } finally {
            audits++;
        }
    }
}
