"""End models: trained on the probabilistic labels, they predict without the LFs."""
