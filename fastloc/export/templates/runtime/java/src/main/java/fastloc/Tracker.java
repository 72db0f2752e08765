package fastloc;

import java.util.Objects;

/** Smooths the fixes of one device, using only past scans. Use one tracker for each device. */
public final class Tracker {
    private static final int STATE_BYTES = 256;

    private final byte[] state;
    private Model model;

    /** A tracker for a walking person: 1.4 m/s, and 60 s in one zone. */
    public Tracker(Model model) {
        this(model, new byte[STATE_BYTES]);
    }

    /**
     * @param speed the device's usual speed when it moves, in m/s
     * @param dwell how many seconds it usually stays in one zone or on one floor
     */
    public Tracker(Model model, double speed, double dwell) {
        this(model);
        Native.startTracker(state, (float) speed, (float) dwell);
    }

    /** Continues the track that {@link #getState} returned. */
    public Tracker(Model model, byte[] state) {
        if (state.length != STATE_BYTES) {
            throw new IllegalArgumentException("a tracker's state has " + STATE_BYTES + " bytes");
        }
        this.state = state.clone();
        setModel(model);
    }

    public synchronized Model getModel() {
        return model;
    }

    /** Changes to another model of the same site. The track continues. */
    public synchronized void setModel(Model model) {
        this.model = Objects.requireNonNull(model, "model");
    }

    /** A copy of all that the tracker remembers. Python, C and JavaScript use the same bytes. */
    public synchronized byte[] getState() {
        return state.clone();
    }

    /** Adds a scan that was taken at {@code time}, in seconds or in milliseconds since 1970. */
    public synchronized Fix update(Scan scan, double time) {
        return model.run(scan, state, time);
    }

    /** The same for {@code System.currentTimeMillis()}. Kotlin does not convert a Long itself. */
    public Fix update(Scan scan, long time) {
        return update(scan, (double) time);
    }

    /** Adds a scan without a time. It is assumed to come at the recent scan rate. */
    public Fix update(Scan scan) {
        return update(scan, Double.NaN);
    }
}
