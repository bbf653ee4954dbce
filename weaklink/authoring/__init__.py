"""The LF author's tools: start an LF, try it, ask why, and find what to add or review next."""
