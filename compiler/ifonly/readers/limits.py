"""How large a policy may be. Input past a limit is refused before it can use much time."""

FILE_CHARACTERS = 2_000_000
INCLUDED_FILES = 200
YAML_DEPTH = 40
YAML_NODES = 500_000  # with every alias written out; eight characters of text count as one
CONDITION_CHARACTERS = 200_000
EXPRESSION_DEPTH = 100  # later layers recurse over expressions
EXPRESSION_NODES = 100_000  # with every concept written out
EXPANDED_NODES = 1_000_000  # copies made for concepts, `old` and `delta`, in a whole policy
DEFAULT_GRID = 100_000
GRID = 1_000_000_000  # the binary digits of an index must add up within clingo's 32 bits
# Values travel as float64, which gives back any decimal of this many digits unchanged.
DIGITS = 15
MAGNITUDE = 10**DIGITS
DECIMAL_PLACES = 30
