"""The keys of a policy's test cases."""

from ifonly.readers.yaml_files.nodes import Node, Scalar
from ifonly.readers.yaml_files.shapes import FLAG, TEXT, Context, Shape, list_of, named, record


def _cell(node: Node, context: Context) -> str:
    """As in a table: text that the feature will type, and empty for a missing value."""
    if not isinstance(node, Scalar):
        raise context.wrong(node, "one value", "write a number, a category, true, false or null")
    return "" if node.is_null else node.text


_VALUES = named(Shape({"type": ["string", "number", "boolean", "null"]}, _cell), "{age: 30}")
_RULES = list_of(TEXT, or_one=True, may_be_empty=True)
_CASE_KEYS = {
    "from": (_VALUES, "The original record. Features that do not matter may be left out."),
    "set": (_VALUES, "The actions."),
    "allowed": (FLAG, "Whether the change is admissible."),
    "forbidden_by": (list_of(TEXT, or_one=True), "Rules or limits that the change breaks."),
    "consequences": (_VALUES, "All that `set` rules make of the change, and any formulas."),
    "avoided": (_RULES, "All the `avoid` rules that apply."),
}
_EXAMPLE = "{from: {age: 30}, set: {age: 29}, forbidden_by: change(age)}"
CASES = named(record(_CASE_KEYS, "a test case", _EXAMPLE), f"no-growing-younger: {_EXAMPLE}")
