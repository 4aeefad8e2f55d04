import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Stream pipelines, collectors and lambdas. */
final class Streams implements Kernel {
    private record Order(String customer, int quantity, int price) {}

    private final String[] customers = Inputs.words(200);

    @Override
    public long round(int seed) {
        List<Order> orders = IntStream.range(0, 10_000)
                .mapToObj(i -> new Order(customers[i % 200], 1 + (i + seed) % 7, i * 31 % 500))
                .toList();
        Map<String, Integer> spent = orders.stream()
                .filter(order -> order.quantity() > 1)
                .collect(Collectors.groupingBy(
                        Order::customer, Collectors.summingInt(o -> o.quantity() * o.price())));
        long top = spent.values().stream().sorted().skip(20).mapToLong(Integer::longValue).sum();
        long prices = orders.stream().map(Order::price).distinct().count();
        long items = orders.stream().limit(2500)
                .flatMapToInt(order -> IntStream.range(0, order.quantity()))
                .sum();
        return top + prices + items;
    }
}
