import java.util.ArrayList;
import java.util.List;

/** Interface calls with four receivers, type tests and list iteration. */
final class Shapes implements Kernel {
    private interface Shape {
        double area();
    }

    private interface Rounded {
        double radius();
    }

    private record Circle(double radius) implements Shape, Rounded {
        @Override
        public double area() {
            return Math.PI * radius * radius;
        }
    }

    private record Square(double side) implements Shape {
        @Override
        public double area() {
            return side * side;
        }
    }

    private record Triangle(double base, double height) implements Shape {
        @Override
        public double area() {
            return base * height / 2;
        }
    }

    private record Scaled(Shape shape, double factor) implements Shape {
        @Override
        public double area() {
            return shape.area() * factor * factor;
        }
    }

    private final List<Shape> shapes = new ArrayList<>();

    Shapes() {
        for (int n : Inputs.numbers(500, 100)) {
            shapes.add(switch (n % 4) {
                case 0 -> new Circle(n);
                case 1 -> new Square(n);
                case 2 -> new Triangle(n, n + 1);
                default -> new Scaled(new Square(n), 1.5);
            });
        }
    }

    @Override
    public long round(int seed) {
        double total = seed;
        for (int pass = 0; pass < 40; pass++) {
            for (Shape shape : shapes) {
                total += shape.area();
                if (shape instanceof Rounded rounded) {
                    total -= rounded.radius();
                }
            }
        }
        return Double.doubleToLongBits(total);
    }
}
