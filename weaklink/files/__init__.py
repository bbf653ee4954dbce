"""Reading users' files and writing our own, for every stage."""
