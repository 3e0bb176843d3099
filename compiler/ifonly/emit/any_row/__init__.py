"""Policies over an original that the solver chooses, for questions about every row at once."""
