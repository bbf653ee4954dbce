"""A project: a config, and the public functions that take it through each stage."""
