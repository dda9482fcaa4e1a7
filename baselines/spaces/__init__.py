"""Search spaces: reading them from files, their rules, and their configurations."""
