"""DACBench's own benchmarks, made to take options and users' instance files."""
