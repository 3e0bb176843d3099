"""The generic answer-set programs."""
