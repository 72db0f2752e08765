"""Builds the extension. All other settings are in pyproject.toml."""

import shutil
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# Every CPU path must give the same bits, so multiplications are never fused with additions.
FLAGS = {
    "msvc": ["/O2", "/fp:precise", "/utf-8"],
    "other": ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing"],
}


class BuildWithExactFloats(build_ext):
    def build_extension(self, extension):
        extension.extra_compile_args = FLAGS.get(self.compiler.compiler_type, FLAGS["other"])
        if self.compiler.compiler_type == "msvc":
            self.prefer_clang(extension)
        super().build_extension(extension)

    def prefer_clang(self, extension):
        """The SIMD code is GNU C, which Clang compiles in MSVC mode but MSVC itself does not."""
        if clang := shutil.which("clang-cl"):
            self.compiler.initialize()
            self.compiler.cc = clang
            extension.extra_compile_args = [*FLAGS["msvc"], "/clang:-ffp-contract=off"]
        else:
            self.warn("clang-cl is not on the PATH, so this build has no SIMD and is slower")


def files(pattern):
    return sorted(path.as_posix() for path in Path("fastloc_ext").glob(pattern))


native = Extension(
    "fastloc_ext.native",
    sources=["fastloc_ext/native.pyx", *files("paths/*.c")],
    depends=files("**/*.h"),
    include_dirs=["fastloc_ext/runtime", "fastloc_ext/paths", numpy.get_include()],
    define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
)
setup(ext_modules=cythonize([native]), cmdclass={"build_ext": BuildWithExactFloats})
