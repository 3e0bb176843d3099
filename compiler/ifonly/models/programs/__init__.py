"""Classifiers written as answer-set programs: `value/2` facts in, `label/1` out."""
