"""From the keys of a feature, and the data, to its type and domain."""
