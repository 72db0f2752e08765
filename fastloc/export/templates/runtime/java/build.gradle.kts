// This folder as an Android library module. Add it in your settings.gradle.kts:
//
//     include(":fastloc")
//     project(":fastloc").projectDir = file("libfastloc/java")
//
// fastloc's tests have no Android SDK, so they do not run this file.
plugins { id("com.android.library") }

android {
    namespace = "fastloc.android"
    compileSdk = 34
    defaultConfig {
        minSdk = 21
        externalNativeBuild { cmake { arguments("-DCMAKE_BUILD_TYPE=Release") } }
    }
    externalNativeBuild { cmake { path = file("src/main/cpp/CMakeLists.txt") } }
}
