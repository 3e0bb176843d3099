"""Who in a population has recourse, overall and by group."""
