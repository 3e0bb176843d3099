"""`check`: what can be proved about a policy, and what its data and a model say of it."""
