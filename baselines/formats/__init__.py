"""Files: writing them safely, and a version with migrations for each format."""
