/* The native methods of fastloc.Native. Data crosses as arrays of numbers, which is several times
 * faster than creating Java objects here. */
#include <jni.h>
#include <stdlib.h>
#include <string.h>

#include "fastloc.h"

#define NATIVE(type, name) JNIEXPORT type JNICALL Java_fastloc_Native_##name

enum { STACK_WORDS = 4096 }; /* a call that needs more memory allocates it */

/* Fix.java reads this as an array of longs. A label is its offset in the model, or 0. */
typedef struct {
    double x, y, z, confidence, radius;
    jlong floor, building, zone, known, matched_aps, unknown_aps;
} java_fix;

static void throw_new(JNIEnv *env, const char *type, const char *message)
{
    (*env)->ThrowNew(env, (*env)->FindClass(env, type), message);
}

static int check(JNIEnv *env, floc_status status)
{
    if (status != FLOC_OK)
        throw_new(env, "java/lang/IllegalArgumentException", fastloc_status_text(status));
    return status == FLOC_OK;
}

static const floc_model *model_at(jlong address)
{
    return (const floc_model *)(uintptr_t)address;
}

static jlong offset_of(const char *text, jlong model)
{
    return text ? (jlong)(uintptr_t)text - model : 0;
}

NATIVE(jlong, address)(JNIEnv *env, jclass type, jobject buffer)
{
    return (jlong)(uintptr_t)(*env)->GetDirectBufferAddress(env, buffer);
}

NATIVE(void, open)(JNIEnv *env, jclass type, jlong address, jint size)
{
    const floc_model *model;
    check(env, fastloc_open(model_at(address), (size_t)size, &model));
}

NATIVE(jint, nextAp)(JNIEnv *env, jclass type, jlong model, jint previous)
{
    const char *name = previous ? (const char *)model_at(model) + previous : NULL;
    return (jint)offset_of(fastloc_next_ap(model_at(model), name), model);
}

NATIVE(jint, label)(JNIEnv *env, jclass type, jlong model, jint index)
{
    return (jint)offset_of(fastloc_label(model_at(model), (uint32_t)index), model);
}

NATIVE(jlong, note)(JNIEnv *env, jclass type, jlong model)
{
    size_t length;
    const char *note = fastloc_note(model_at(model), &length);
    return offset_of(note, model) << 32 | (jlong)length;
}

NATIVE(jlong, apKey)(JNIEnv *env, jclass type, jbyteArray terminated_name)
{
    char *name = (*env)->GetPrimitiveArrayCritical(env, terminated_name, NULL);
    if (!name)
        return 0;
    const uint64_t key = fastloc_ap(name);
    (*env)->ReleasePrimitiveArrayCritical(env, terminated_name, name, JNI_ABORT);
    return (jlong)key;
}

NATIVE(void, startTracker)(JNIEnv *env, jclass type, jbyteArray state, jfloat speed, jfloat dwell)
{
    fastloc_tracker tracker;
    if (check(env, fastloc_start_tracker(&tracker, speed, dwell)))
        (*env)->SetByteArrayRegion(env, state, 0, sizeof tracker, (const jbyte *)tracker.bytes);
}

static floc_status locate_or_track(JNIEnv *env, const floc_model *model, jbyteArray state,
    const fastloc_window *window, double time, void *scratch, size_t size, fastloc_fix *fix)
{
    fastloc_tracker tracker;
    if (!state)
        return fastloc_locate_window(model, window, scratch, size, fix);
    (*env)->GetByteArrayRegion(env, state, 0, sizeof tracker, (jbyte *)tracker.bytes);
    const floc_status status = fastloc_track(model, &tracker, window, time, scratch, size, fix);
    (*env)->SetByteArrayRegion(env, state, 0, sizeof tracker, (const jbyte *)tracker.bytes);
    return status;
}

/* `pairs` has two longs for each reading: the AP's key, and the bits of its level. */
static int copy_readings(JNIEnv *env, jlongArray pairs, jint count, fastloc_reading *readings)
{
    jlong *from = (*env)->GetPrimitiveArrayCritical(env, pairs, NULL);
    if (!from)
        return 0;
    if (sizeof *readings == 16)
        memcpy(readings, from, 16 * (size_t)count);
    else /* 32-bit x86 does not pad a reading */
        for (jint at = 0; at < count; at++)
            memcpy(readings + at, from + 2 * at, sizeof *readings);
    (*env)->ReleasePrimitiveArrayCritical(env, pairs, from, JNI_ABORT);
    return 1;
}

/* `image` is not read. As an argument, it keeps the garbage collector from freeing the model. */
NATIVE(void, locate)(JNIEnv *env, jclass type, jobject image, jlong model, jlongArray pairs,
    jint count, jint scans, jfloat heading, jbyteArray state, jdouble time, jlongArray result)
{
    jlong on_stack[STACK_WORDS];
    const size_t size = fastloc_scratch_size(model_at(model), (uint32_t)count);
    const size_t words = 2 * (size_t)count + size / 8 + 1;
    jlong *memory = on_stack;
    if (words > STACK_WORDS)
        memory = words <= SIZE_MAX / 8 ? malloc(8 * words) : NULL;
    fastloc_reading *readings = (fastloc_reading *)(void *)memory;
    if (!memory || !copy_readings(env, pairs, count, readings)) {
        free(memory == on_stack ? NULL : memory);
        if (!(*env)->ExceptionCheck(env))
            throw_new(env, "java/lang/OutOfMemoryError", "no memory to locate the scan");
        return;
    }

    const fastloc_window window = {readings, (uint32_t)count, (uint32_t)scans, heading};
    fastloc_fix fix;
    const floc_status status =
        locate_or_track(env, model_at(model), state, &window, time, memory + 2 * count, size, &fix);
    if (memory != on_stack)
        free(memory);
    if (check(env, status)) {
        const java_fix flat = {fix.x, fix.y, fix.z, fix.confidence, fix.radius, fix.floor,
                               offset_of(fix.building, model), offset_of(fix.zone, model),
                               fix.known, fix.matched_aps, fix.unknown_aps};
        (*env)->SetLongArrayRegion(env, result, 0, sizeof flat / 8, (const jlong *)(const void *)&flat);
    }
}
