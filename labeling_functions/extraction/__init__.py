"""What the wrappers of other extractors share: finding their output, and placing it in the text."""
