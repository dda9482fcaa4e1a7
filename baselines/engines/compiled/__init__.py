"""Kernels in C, which the stacked engine uses if they were built and there is AVX-512."""
