"""The answer-set program, to be written as text or loaded into the solver."""
