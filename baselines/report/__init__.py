"""Statistics, tables and figures of stored runs. None of it needs torch."""
