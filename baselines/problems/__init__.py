"""Any env as arrays: making it, its actions, its instances, and playing it."""
