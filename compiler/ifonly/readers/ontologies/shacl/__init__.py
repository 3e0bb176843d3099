"""SHACL core on one record: violations are forbidden, and warnings are avoided."""

from ifonly.readers.ontologies.shacl.compiling import compile_shapes
from ifonly.readers.ontologies.shacl.survey import survey_shapes

__all__ = ["compile_shapes", "survey_shapes"]
