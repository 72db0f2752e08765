import fastloc.Model;
import fastloc.Scan;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Scanner;

/** For each line of input, "scan" or "map", locates all of scans.txt and prints the CPU time in ns. */
public class Laps {
    static double sum; // so that the compiler keeps the calls

    static long cpuTime() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }

    static Map<String, Float> parse(String line) {
        Map<String, Float> levels = new LinkedHashMap<>(); // in the order that C gets
        String[] words = line.split(" ");
        for (int at = 0; at < words.length; at += 2) {
            levels.put(words[at], Float.valueOf(words[at + 1]));
        }
        return levels;
    }

    public static void main(String[] args) throws Exception {
        Model model = Model.load("site.floc");
        List<Map<String, Float>> maps = Files.lines(Path.of("scans.txt")).map(Laps::parse).toList();
        List<Scan> scans = maps.stream().map(Scan::of).toList();
        for (Scanner input = new Scanner(System.in); input.hasNext(); ) {
            boolean fromMaps = input.next().equals("map");
            long start = cpuTime();
            for (int at = 0; at < scans.size(); at++) {
                sum += (fromMaps ? model.locate(maps.get(at)) : model.locate(scans.get(at))).getMatchedAps();
            }
            System.out.println(cpuTime() - start);
        }
    }
}
