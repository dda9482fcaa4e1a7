"""Study files, and their shards."""
