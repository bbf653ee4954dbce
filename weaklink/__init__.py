"""Weak supervision for medical entity linking."""
