"""YAML, OWL, SWRL and SHACL, read into the IR."""
