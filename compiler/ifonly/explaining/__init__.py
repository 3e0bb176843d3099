"""The Explainer: rows in, confirmed results out."""
