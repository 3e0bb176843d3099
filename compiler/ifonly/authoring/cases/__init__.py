"""Cases that an author keeps beside the rules."""
