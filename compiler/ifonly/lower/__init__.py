"""Grids, cells and integer distances: a policy and a model made finite."""
