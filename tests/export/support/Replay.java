import fastloc.Fix;
import fastloc.Model;
import fastloc.Scan;
import fastloc.Tracker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** For each model named, prints its fixes and its track for windows.txt, as JSON Lines. */
public class Replay {
    /** A line has tab-separated cells: time, heading, then AP and level in turn. "|" ends a scan. */
    static Scan parse(String[] cells) {
        Scan scan = new Scan().heading(Double.parseDouble(cells[1]));
        for (int at = 2; at < cells.length; at++) {
            if (cells[at].equals("|")) {
                scan.next();
            } else {
                scan.add(cells[at], Float.parseFloat(cells[++at]));
            }
        }
        return scan;
    }

    static String json(Object value) {
        if (!(value instanceof String text)) {
            return String.valueOf(value);
        }
        return text.chars().mapToObj("\\u%04x"::formatted).collect(Collectors.joining("", "\"", "\""));
    }

    static void print(Object... values) {
        System.out.println(Stream.of(values).map(Replay::json).toList());
    }

    static void print(Fix fix) {
        print(fix.getX(), fix.getY(), fix.getZ(), fix.getFloor(), fix.getBuilding(), fix.getZone(),
                fix.isKnown(), fix.getConfidence(), fix.getRadius(), fix.getMatchedAps(),
                fix.getUnknownAps());
    }

    static void refuses(String reason, Runnable call) {
        try {
            call.run();
        } catch (IllegalArgumentException error) {
            assert error.getMessage().contains(reason) : error;
            return;
        }
        throw new AssertionError("not refused: " + reason);
    }

    static void tryOddInput(byte[] bytes) {
        Model model = new Model(bytes);
        String ap = model.getAps().get(0);
        Scan huge = new Scan();
        for (int at = 0; at < 20_000; at++) {
            huge.add(ap, -50);
        }
        assert model.locate(huge).toString().equals(model.locate(Map.of(ap, -50)).toString());
        refuses("damaged", () -> new Model(Arrays.copyOf(bytes, 999)));
        refuses("not a fastloc model", () -> new Model(new byte[0]));
        refuses("dBm", () -> model.locate(Map.of(ap, 70)));
        refuses("above 0", () -> new Tracker(model, 0, 60));
        refuses("state", () -> new Tracker(model, Arrays.copyOf(bytes, 256)).update(huge));
    }

    public static void main(String[] files) throws Exception {
        List<String[]> lines =
                Files.readAllLines(Path.of("windows.txt")).stream().map(line -> line.split("\t")).toList();
        tryOddInput(Files.readAllBytes(Path.of(files[0])));
        for (String file : files) {
            Model model = Model.load(file);
            print(model.getAps().toArray());
            print(model.getLabels().toArray());
            print(model.getNote());
            lines.parallelStream().map(cells -> model.locate(parse(cells))).forEachOrdered(Replay::print);
            Tracker tracker = new Tracker(model, 1.4, 60);
            for (String[] cells : lines) {
                print(tracker.update(parse(cells), Double.parseDouble(cells[0])));
                tracker = new Tracker(model, tracker.getState());
            }
        }
    }
}
