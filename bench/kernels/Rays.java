/** Small immutable values that escape analysis can remove: rays cast at spheres. */
final class Rays implements Kernel {
    private record Vector(double x, double y, double z) {
        Vector minus(Vector other) {
            return new Vector(x - other.x, y - other.y, z - other.z);
        }

        Vector times(double factor) {
            return new Vector(x * factor, y * factor, z * factor);
        }

        double dot(Vector other) {
            return x * other.x + y * other.y + z * other.z;
        }

        Vector unit() {
            return times(1 / Math.sqrt(dot(this)));
        }
    }

    private record Sphere(Vector centre, double radius) {
        double distanceAlong(Vector origin, Vector direction) {
            Vector offset = centre.minus(origin);
            double along = offset.dot(direction);
            Vector across = offset.minus(direction.times(along));
            double inside = radius * radius - across.dot(across);
            return inside < 0 ? Double.POSITIVE_INFINITY : along - Math.sqrt(inside);
        }
    }

    private final Sphere[] spheres = new Sphere[8];

    Rays() {
        for (int i = 0; i < spheres.length; i++) {
            spheres[i] = new Sphere(new Vector(i - 4, i % 3 - 1, 6 + i), 0.9);
        }
    }

    @Override
    public long round(int seed) {
        Vector eye = new Vector(seed * 0.01, 0, 0);
        double depth = 0;
        for (int pixel = 0; pixel < 80 * 80; pixel++) {
            Vector direction = new Vector(pixel % 80 - 40, pixel / 80 - 40, 80).unit();
            double nearest = 100;
            for (Sphere sphere : spheres) {
                nearest = Math.min(nearest, sphere.distanceAlong(eye, direction));
            }
            depth += nearest;
        }
        return Double.doubleToLongBits(depth);
    }
}
