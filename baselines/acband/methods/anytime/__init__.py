"""The anytime search: a race in small groups, and the proposers that learn from their order."""
