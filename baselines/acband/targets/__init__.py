"""What the configurators can run: programs, races and recorded tables."""
