"""What the dictionary LFs share: English word lists, word forms, and the choice among senses."""
