"""Classifiers and regressors, read into one small model IR."""
