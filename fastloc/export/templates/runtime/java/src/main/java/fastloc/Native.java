package fastloc;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;

/** The calls into libfastloc. A model is an address, and a text is its offset in the model. */
final class Native {
    static {
        // Maven puts the library in the jar. Android installs it with the app.
        try (InputStream packed = Native.class.getResourceAsStream("native.bin")) {
            if (packed == null) {
                System.loadLibrary("fastloc_jni");
            } else {
                load(Model.readAll(packed));
            }
        } catch (IOException error) {
            throw new ExceptionInInitializerError(error);
        }
    }

    private Native() {}

    private static void load(byte[] library) throws IOException {
        File file = Files.createTempFile("", System.mapLibraryName("fastloc_jni")).toFile();
        file.deleteOnExit();
        try (OutputStream out = new FileOutputStream(file)) {
            out.write(library);
        }
        System.load(file.getAbsolutePath());
    }

    static native long address(ByteBuffer buffer);

    static native void open(long model, int size);

    static native int nextAp(long model, int previous);

    static native int label(long model, int index);

    /** The note's offset in the high half, and its length in the low half. */
    static native long note(long model);

    static native long apKey(byte[] terminatedName);

    static native void startTracker(byte[] state, float speed, float dwell);

    /** Tracks if {@code state} is not null. */
    static native void locate(ByteBuffer image, long model, long[] pairs, int count, int scans,
            float heading, byte[] state, double time, long[] result);
}
