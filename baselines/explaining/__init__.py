"""What a policy does, found out by playing it."""
