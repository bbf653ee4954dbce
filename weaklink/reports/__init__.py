"""What a fit looks like: per-LF figures, conflicts, errors and changes, as tables and as a page."""
