"""Runs on disk, executors, studies and tuning."""

CHECKPOINT_SECONDS = 30.0
"""The default time between checkpoints. It stands here so that `candid --help` needs no torch."""
