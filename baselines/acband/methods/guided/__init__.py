"""The guided search: a screening that a Gaussian process steers, and a playoff."""
