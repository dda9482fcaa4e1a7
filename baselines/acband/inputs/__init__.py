"""The files that users of other configurators bring: spaces and instance lists."""
