"""Vocabularies: read from UMLS, MedGen, OBO or tables, filtered, and compiled into an index."""
