"""The verbs, which the commands call too."""
