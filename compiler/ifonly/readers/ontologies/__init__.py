"""Policies written in OWL, SWRL and SHACL."""
