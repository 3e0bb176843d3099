"""The only layer that talks to clingo."""
