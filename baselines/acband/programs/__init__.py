"""Configuring an external program: its scenario, its command line, and what it prints."""
