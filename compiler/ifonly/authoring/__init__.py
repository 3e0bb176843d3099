"""Tools for the people who write policies."""
