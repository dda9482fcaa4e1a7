"""Conditions and forbidden rules that keep the meaning that their own tool gives them."""
