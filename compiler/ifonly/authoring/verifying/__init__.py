"""Checking counterfactuals that were made elsewhere, or earlier."""
