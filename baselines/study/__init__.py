"""Runs on disk, executors, studies and tuning."""
