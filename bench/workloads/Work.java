// Calls, objects, strings and sorting: enough of each for the optimising compiler to take over.
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;

public class Work {
    record Point(int x, int y) {}

    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    public static void main(String[] arguments) {
        var counts = new HashMap<String, Integer>();
        for (int i = 0; i < 5_000_000; i++)
            counts.merge("k" + i % 50021, 1, Integer::sum);
        var points = new ArrayList<Point>();
        for (int i = 0; i < 500_000; i++)
            points.add(new Point((int) (i * 7919L % 100003), i));
        points.sort(Comparator.comparingInt(Point::x));
        System.out.println(fib(39) + " " + counts.size() + " " + points.get(1000).y());
    }
}
