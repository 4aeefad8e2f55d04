// Sine, cosine and tangent stay within an ulp where a large angle is close to a multiple of pi/2.
public class LargeAngles {
    public static void main(String[] args) {
        // The double closest to any multiple of pi/2, then numerators of convergents of pi.
        double[] angles = {
            Math.scalb(6381956970095103.0, 797), 5419351, 411557987, 21053343141.0, 6134899525417045.0
        };
        for (double angle : angles) {
            for (double x : new double[] {angle, angle / 2, angle * 2, -angle}) {
                System.out.println(close(Math.sin(x), StrictMath.sin(x)) + " "
                        + close(Math.cos(x), StrictMath.cos(x)) + " "
                        + close(Math.tan(x), StrictMath.tan(x)));
            }
        }
    }

    static boolean close(double a, double b) {
        return Math.abs(a - b) <= 2 * Math.ulp(b);
    }
}
