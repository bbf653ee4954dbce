"""From votes to probabilistic labels: the label model, and the baselines that it must beat."""
