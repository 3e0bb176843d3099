"""A policy written out as one file, in YAML or in Turtle, with the same meaning."""

from ifonly.authoring.convert.turtle import to_turtle
from ifonly.authoring.convert.yaml_text import to_yaml

__all__ = ["to_turtle", "to_yaml"]
