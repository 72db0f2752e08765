"""Build and run the other tools that the benchmarks compare with."""
