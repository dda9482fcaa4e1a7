"""Runs on disk, planning them, and the one way to run them."""

CHECKPOINT_SECONDS = 30.0
"""The default time between checkpoints. It stands here so that `candid --help` needs no torch."""
