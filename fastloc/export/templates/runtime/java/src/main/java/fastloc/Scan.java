package fastloc;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The APs that a device heard, in one scan or in several consecutive scans. */
public final class Scan {
    private static final int MAX_CACHED_APS = 100_000; // new BSSIDs keep coming
    private static final Map<String, Long> KEYS = new ConcurrentHashMap<>();

    long[] pairs = new long[32]; // for each reading, the AP's key and the bits of its level
    int count;
    int scans = 1;
    float heading = Float.NaN;

    /** A scan from the dBm of each AP. A null level means not heard. */
    public static Scan of(Map<String, ? extends Number> levels) {
        Scan scan = new Scan();
        for (Map.Entry<String, ? extends Number> reading : levels.entrySet()) {
            if (reading.getValue() != null) {
                scan.add(reading.getKey(), reading.getValue().floatValue());
            }
        }
        return scan;
    }

    /** Adds an AP by its BSSID in any usual spelling, or by its name in the survey. */
    public Scan add(String ap, float dbm) {
        Long key = KEYS.get(ap);
        if (key == null) {
            if (KEYS.size() >= MAX_CACHED_APS) {
                KEYS.clear();
            }
            key = Native.apKey((ap + '\0').getBytes(StandardCharsets.UTF_8));
            KEYS.put(ap, key);
        }
        return add(key, dbm);
    }

    /** The same with whole dBm, as Android gives them. Kotlin does not convert an Int itself. */
    public Scan add(String ap, int dbm) {
        return add(ap, (float) dbm);
    }

    /** Adds an AP by its BSSID as a number, such as 0x0014bfb1978aL. */
    public Scan add(long bssid, float dbm) {
        if (2 * count == pairs.length) {
            pairs = Arrays.copyOf(pairs, 4 * count);
        }
        pairs[2 * count] = bssid;
        pairs[2 * count + 1] = Float.floatToRawIntBits(dbm);
        count++;
        return this;
    }

    /** Starts another scan of the same window. Each AP is averaged over the scans that heard it. */
    public Scan next() {
        scans++;
        return this;
    }

    /** Sets the direction that the device faces, in degrees clockwise from north. */
    public Scan heading(double degrees) {
        heading = (float) degrees;
        return this;
    }
}
