import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** A Spark job: a shuffle of objects, then SQL with generated code, Parquet, a join and a window. */
public class Sales {
    public static void main(String[] args) {
        var spark = SparkSession.builder().getOrCreate();
        var context = JavaSparkContext.fromSparkContext(spark.sparkContext());
        var parts = context.parallelize(IntStream.range(0, 8).boxed().toList(), 8);
        System.out.println(parts.map(part -> System.getProperty("java.vm.name")).first());

        System.out.println(parts
                .flatMap(part -> IntStream.range(part * 250_000, (part + 1) * 250_000).iterator())
                .mapToPair(n -> new Tuple2<>("word" + (long) n * n % 1009, 1L))
                .reduceByKey(Long::sum).sortByKey().take(5));

        spark.sql("select id, id % 1000 as shop, pmod(hash(id), 500) as price from range(2000000)")
                .write().parquet(args[0]);
        spark.read().parquet(args[0]).createOrReplaceTempView("sales");
        spark.sql("""
                select town, sum(price) as total, count(distinct price) as prices,
                       rank() over (order by sum(price) desc) as place
                from sales join (select id as shop, concat('town', id % 7) as town from range(1000))
                using (shop) group by town order by town""").show();
        spark.stop();
    }
}
