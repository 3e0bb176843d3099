"""One reader for each family of fitted estimators."""
