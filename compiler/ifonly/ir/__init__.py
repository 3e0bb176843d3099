"""The typed form of a policy. It knows nothing of YAML, RDF or clingo."""
