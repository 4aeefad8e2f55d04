/** Floating point on fields of objects, with square roots. */
final class Orbits implements Kernel {
    private static final double STEP = 0.01;

    private static final class Body {
        final double mass;
        double x, y, vx, vy;

        Body(double mass, double radius) {
            this.mass = mass;
            x = radius;
            vy = radius == 0 ? 0 : Math.sqrt(1000 / radius);
        }

        void attract(Body other) {
            double dx = x - other.x;
            double dy = y - other.y;
            double squared = dx * dx + dy * dy;
            double pull = STEP / (squared * Math.sqrt(squared));
            vx -= dx * other.mass * pull;
            vy -= dy * other.mass * pull;
            other.vx += dx * mass * pull;
            other.vy += dy * mass * pull;
        }
    }

    @Override
    public long round(int seed) {
        Body[] bodies = new Body[6];
        for (int i = 0; i < bodies.length; i++) {
            bodies[i] = new Body(i == 0 ? 1000 : 0.1 * i, i * (10.0 + seed));
        }
        for (int step = 0; step < 4000; step++) {
            advance(bodies);
        }
        return Double.doubleToLongBits(bodies[1].x + bodies[5].y);
    }

    private static void advance(Body[] bodies) {
        for (int i = 0; i < bodies.length; i++) {
            for (int j = i + 1; j < bodies.length; j++) {
                bodies[i].attract(bodies[j]);
            }
        }
        for (Body body : bodies) {
            body.x += body.vx * STEP;
            body.y += body.vy * STEP;
        }
    }
}
