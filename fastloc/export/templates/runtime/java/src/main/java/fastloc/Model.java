package fastloc;

import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A trained positioning model. It is immutable, so threads can share it. There is nothing to close.
 *
 * <p>A bad model, level or heading causes an {@link IllegalArgumentException} that names the cause.
 */
public final class Model {
    private static final int ALIGNMENT = 64;

    private final ByteBuffer image;
    private final long address;
    private final List<String> aps = new ArrayList<>();
    private final List<String> labels = new ArrayList<>();
    private final Map<Integer, String> labelsByOffset = new HashMap<>();
    private final String note;

    /** Validates and copies the content of a .floc file. */
    public Model(byte[] bytes) {
        image = ByteBuffer.allocateDirect(bytes.length + ALIGNMENT);
        int padding = (int) (-Native.address(image) & (ALIGNMENT - 1));
        ((Buffer) image).position(padding); // older Androids lack ByteBuffer's own method
        image.put(bytes);
        address = Native.address(image) + padding;
        Native.open(address, bytes.length);

        for (int ap = 0; (ap = Native.nextAp(address, ap)) != 0; ) {
            aps.add(textAt(bytes, ap));
        }
        for (int offset; (offset = Native.label(address, labels.size())) != 0; ) {
            labels.add(textAt(bytes, offset));
            labelsByOffset.put(offset, labels.get(labels.size() - 1));
        }
        long span = Native.note(address);
        note = new String(bytes, (int) (span >> 32), (int) span, StandardCharsets.UTF_8);
    }

    /** Opens a .floc file. */
    public static Model load(String path) throws IOException {
        return load(new FileInputStream(path));
    }

    /** Reads a .floc file from a stream, such as an Android asset, and closes the stream. */
    public static Model load(InputStream stream) throws IOException {
        try (InputStream closing = stream) {
            return new Model(readAll(closing));
        }
    }

    /** The APs that the model knows. */
    public List<String> getAps() {
        return Collections.unmodifiableList(aps);
    }

    /** The names of its zones and buildings. */
    public List<String> getLabels() {
        return Collections.unmodifiableList(labels);
    }

    /** How it was trained, as JSON. */
    public String getNote() {
        return note;
    }

    public Fix locate(Scan scan) {
        return run(scan, null, Double.NaN);
    }

    /** Locates a scan that is given as the dBm of each AP, by its BSSID or name. */
    public Fix locate(Map<String, ? extends Number> levels) {
        return locate(Scan.of(levels));
    }

    Fix run(Scan scan, byte[] trackerState, double time) {
        long[] result = new long[Fix.FIELDS];
        long[] pairs = scan.pairs;
        int count = Math.min(scan.count, pairs.length / 2); // even if another thread changes the scan
        Native.locate(image, address, pairs, count, scan.scans, scan.heading, trackerState, time, result);
        return new Fix(result, labelsByOffset);
    }

    static byte[] readAll(InputStream stream) throws IOException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        byte[] block = new byte[1 << 16];
        for (int size; (size = stream.read(block)) >= 0; ) {
            all.write(block, 0, size);
        }
        return all.toByteArray();
    }

    private static String textAt(byte[] bytes, int start) {
        int end = start;
        while (bytes[end] != 0) {
            end++;
        }
        return new String(bytes, start, end - start, StandardCharsets.UTF_8);
    }
}
