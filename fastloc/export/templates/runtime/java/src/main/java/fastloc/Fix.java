package fastloc;

import java.util.Map;

/** Where a scan was taken. A property is null if the model does not predict it. */
public final class Fix {
    // The order of java_fix in fastloc_jni.c.
    private static final int X = 0, Y = 1, Z = 2, CONFIDENCE = 3, RADIUS = 4, FLOOR = 5;
    private static final int BUILDING = 6, ZONE = 7, KNOWN = 8, MATCHED_APS = 9, UNKNOWN_APS = 10;
    static final int FIELDS = 11;
    private static final int NO_FLOOR = -32768;

    private final long[] fields;
    private final Map<Integer, String> labels;

    Fix(long[] fields, Map<Integer, String> labels) {
        this.fields = fields;
        this.labels = labels;
    }

    /** In the survey's units. In degrees, x is longitude. */
    public Double getX() {
        return number(X);
    }

    /** In the survey's units. In degrees, y is latitude. */
    public Double getY() {
        return number(Y);
    }

    public Double getZ() {
        return number(Z);
    }

    public Integer getFloor() {
        return fields[FLOOR] == NO_FLOOR ? null : Integer.valueOf((int) fields[FLOOR]);
    }

    public String getBuilding() {
        return labels.get((int) fields[BUILDING]);
    }

    public String getZone() {
        return labels.get((int) fields[ZONE]);
    }

    /** False if the scan is unlike the survey. The other properties are then a best guess. */
    public boolean isKnown() {
        return fields[KNOWN] != 0;
    }

    /** The estimated probability that the fix is right. */
    public Double getConfidence() {
        return number(CONFIDENCE);
    }

    /** Metres. The true position should lie within it nine times in ten. */
    public Double getRadius() {
        return number(RADIUS);
    }

    /** The number of APs heard that the model knows. */
    public int getMatchedAps() {
        return (int) fields[MATCHED_APS];
    }

    /** The number of readings that were ignored, because the model does not know their AP. */
    public int getUnknownAps() {
        return (int) fields[UNKNOWN_APS];
    }

    @Override
    public String toString() {
        return "Fix(x=" + getX() + ", y=" + getY() + ", z=" + getZ() + ", floor=" + getFloor()
                + ", building=" + getBuilding() + ", zone=" + getZone() + ", known=" + isKnown()
                + ", confidence=" + getConfidence() + ", radius=" + getRadius() + ")";
    }

    private Double number(int field) {
        double value = Double.longBitsToDouble(fields[field]);
        return Double.isNaN(value) ? null : Double.valueOf(value);
    }
}
