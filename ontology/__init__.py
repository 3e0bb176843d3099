"""The ifonly vocabulary and the JSON Schema of a policy."""
