"""The experiments, and what they share: training, scores, figures and file formats."""
