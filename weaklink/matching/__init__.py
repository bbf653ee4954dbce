"""Indexes that find names in text: exactly, in any word order, or approximately."""
