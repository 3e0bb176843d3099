"""What the search asks of the groups, and the table in which they answer."""

from typing import Protocol

import numpy as np

# The table has these rows, and a column for each option. An *open* option stands for many: none
# of them is smaller, costs less or gains more. The last two rows are the group's own business.
GROUP, SIZE, COST, GAIN, IS_OPEN, NEAR, FAR = range(7)


class Groups(Protocol):
    def refine(self, options: np.ndarray) -> np.ndarray:
        """Narrower options that stand for the same records as these open ones."""

    def spell(self, options: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each closed option, the original's codes with its changes, and which are actions."""


def table_of(*rows: np.ndarray | float) -> np.ndarray:
    """A table without the options that are of no use: those on which the model fails."""
    table = np.empty((len(rows), np.size(rows[COST])))
    for at, row in enumerate(rows):
        table[at] = row
    return table.compress(table[GAIN] > -np.inf, axis=1)


def by_group(*tables: np.ndarray) -> np.ndarray:
    table = np.concatenate(tables, axis=1)
    return table.take(table[GROUP].argsort(kind="stable"), axis=1)


def group_starts(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each group starts in a sorted table, and each option's group, counted from 0."""
    is_first = np.ones(table.shape[1], dtype=bool)
    is_first[1:] = table[GROUP, 1:] != table[GROUP, :-1]
    return is_first.nonzero()[0], is_first.cumsum() - 1
