# The JNI library, for both Maven and Android's Gradle plugin.
cmake_minimum_required(VERSION 3.16)
project(fastloc_jni C)

add_subdirectory(../../../.. fastloc EXCLUDE_FROM_ALL)
add_library(fastloc_jni SHARED fastloc_jni.c)
target_link_libraries(fastloc_jni PRIVATE fastloc)

if(NOT ANDROID) # the NDK has its own jni.h
  file(GLOB platform_header ${JDK}/include/*/jni_md.h)
  get_filename_component(platform "${platform_header}" DIRECTORY)
  target_include_directories(fastloc_jni PRIVATE ${JDK}/include ${platform})
  add_custom_command(TARGET fastloc_jni POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:fastloc_jni> ${CLASSES}/fastloc/native.bin)
endif()
