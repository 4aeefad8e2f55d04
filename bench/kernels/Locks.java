import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Monitors, explicit locks, atomics and a concurrent map, without contention. */
final class Locks implements Kernel {
    private static final class Account {
        private long balance;

        synchronized void deposit(long amount) {
            balance += amount;
        }

        synchronized void transfer(Account to, long amount) {
            deposit(-amount);
            to.deposit(amount);
        }
    }

    private final Lock ledger = new ReentrantLock();
    private final AtomicLong turnover = new AtomicLong();
    private final Map<Integer, Account> accounts = new ConcurrentHashMap<>();

    @Override
    public long round(int seed) {
        accounts.clear();
        turnover.set(0);
        for (int i = 0; i < 8000; i++) {
            account(i % 61).transfer(account((i + seed) % 53), i);
            ledger.lock();
            try {
                turnover.addAndGet(i);
            } finally {
                ledger.unlock();
            }
        }
        return turnover.get() + account(7).balance;
    }

    private Account account(int number) {
        return accounts.computeIfAbsent(number, unused -> new Account());
    }
}
