"""A first policy, drafted from a table."""
