"""Fitted policy iteration: a value-based learner that takes its settings from the data."""
