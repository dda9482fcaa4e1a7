"""Value-based learners for DACBench, and the AC-Band configurator that tunes them."""
