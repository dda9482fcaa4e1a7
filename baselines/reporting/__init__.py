"""Statistics, tables and figures of stored runs. None of it plays an episode, or needs torch."""
