"""From a file's bytes to triples, whichever syntax it is in."""
