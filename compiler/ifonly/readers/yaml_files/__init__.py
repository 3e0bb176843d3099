"""Policies written in YAML."""
