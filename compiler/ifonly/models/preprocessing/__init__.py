"""The steps of a pipeline, as functions of one column each."""
