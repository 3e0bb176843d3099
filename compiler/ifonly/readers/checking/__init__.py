"""Names and types: from expressions as written to the checked language of the IR."""
