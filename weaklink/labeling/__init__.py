"""Labeling functions: how they are written, found, run and cached."""
