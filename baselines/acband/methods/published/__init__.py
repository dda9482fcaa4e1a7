"""AC-Band and CSE, as Brandt et al. published them."""
