"""Everything that a policy is made from: its files, its data and the model's inputs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ifonly.ir.diagnostics import DataError, Diagnostic, OptionError, PolicyError
from ifonly.ir.features import Column
from ifonly.readers.draft import Draft
from ifonly.readers.features.groups import names_taken
from ifonly.readers.merging import merge
from ifonly.readers.sources import absent_file, gather

if TYPE_CHECKING:
    from ifonly.readers.sample import Sample


@dataclass(frozen=True, eq=False)
class Material:
    """Kept with a policy, so that it can be linked again for a model or with more rules."""

    stated: tuple[Draft, ...]  # from YAML
    ontologies: tuple[Any, ...]
    files: tuple[Path, ...]
    sample: "Sample | None" = None
    columns: tuple[str, ...] | None = None
    inputs: tuple[Column, ...] = ()
    inferred: Draft | None = None  # from the ontologies
    extra: tuple[Draft, ...] = ()

    @property
    def drafts(self) -> list[Draft]:
        return [*self.stated, *filter(None, [self.inferred]), *self.extra]

    @property
    def known_columns(self) -> list[str] | None:
        if self.sample is None and self.columns is None and not self.inputs:
            return None
        names = (self.sample.columns if self.sample else ()) + (self.columns or ())
        return list(dict.fromkeys([*names, *(each.name for each in self.inputs)]))

    def for_model(self, inputs: tuple[Column, ...]) -> "Material":
        material = replace(self, inputs=inputs)
        return material if material.known_columns == self.known_columns else material.bound()

    def bound(self) -> "Material":
        """With the ontologies read against the columns that are now known."""
        if not self.ontologies:
            return self
        stated = merge(self.stated)
        if stated.is_partial:  # binding depends on what could not be read
            return self
        from ifonly.readers.ontologies import read_ontologies

        try:
            inferred = read_ontologies(
                list(self.ontologies),
                stated=stated,
                columns=self.known_columns,
                data=self.sample.frame if self.sample else None,
            )
        except PolicyError as error:
            inferred = Draft(diagnostics=error.diagnostics, is_partial=True)
        return replace(self, inferred=inferred)

    def __getstate__(self) -> dict[str, Any]:
        # Another process may lack the files, and an owlready2 ontology cannot be pickled at all.
        is_settled = self.inputs or not all(isinstance(each, Path) for each in self.ontologies)
        return vars(self) | {"ontologies": ()} if is_settled else vars(self)


def load_material(
    source: Any,
    data: Any,
    columns: Sequence[str] | None,
    encoding: str | None,
    decimal: str | None,
) -> Material:
    sources = gather(source)
    names = None if columns is None else tuple(map(str, columns))
    material = Material(
        tuple(sources.drafts), tuple(sources.ontologies), tuple(sources.files), columns=names
    )
    if data is not None:
        for draft in material.stated:
            draft.settings.pop("data", None)
    material = _with_data(material, data, encoding, decimal).bound()
    if material.inferred and "data" in material.inferred.settings and material.sample is None:
        material = _with_data(material, None, encoding, decimal).bound()
    return material


def _with_data(
    material: Material, data: Any, encoding: str | None, decimal: str | None
) -> Material:
    draft = merge(material.drafts)
    if data is None and (setting := draft.settings.get("data")):
        data = Path(setting.value)
        # A workbook's name may end in `:Sheet`.
        files = (data, data.with_name(data.name.rpartition(":")[0] or data.name or "?"))
        if not any(map(os.path.exists, files)) and (absent := absent_file(data, setting.origin)):
            unread = Draft(diagnostics=[absent], is_partial=True)
            return replace(material, stated=(*material.stated, unread))
    if data is None:
        return material

    import pandas as pd

    from ifonly.readers.sample import Sample
    from ifonly.tables.reading import read_table

    if isinstance(data, pd.DataFrame):
        # The caller may go on to change their frame, and the policy must not drift with it.
        return replace(material, sample=Sample(data.copy()))
    if not isinstance(data, str | os.PathLike):
        message = f"`data` cannot be a {type(data).__name__}"
        raise OptionError(Diagnostic("bad-option", message, "give a DataFrame or a file's path"))
    expected = names_taken(draft.features)
    ids = list(filter(None, [draft.get("id")]))
    try:
        frame = read_table(
            data,
            encoding=encoding,
            expected_columns=[*expected, *ids, *(material.columns or ())],
            text_columns=ids,
            decimal=decimal,
        )
    except DataError as error:
        errors = [each for each in draft.diagnostics if each.severity == "error"]
        raise (PolicyError(*errors, *error.diagnostics) if errors else error) from None
    return replace(material, sample=Sample(frame), files=(*material.files, Path(data)))
