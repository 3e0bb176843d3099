"""Everything that a policy is made from: its files, its data and the model's inputs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ifonly.ir.diagnostics import DataError, Diagnostic, OptionError, PolicyError
from ifonly.ir.expressions import Category
from ifonly.ir.features import Column
from ifonly.readers.draft import Draft
from ifonly.readers.features.groups import names_taken
from ifonly.readers.merging import merge
from ifonly.readers.mistakes import listing
from ifonly.readers.sources import absent_file, gather

if TYPE_CHECKING:
    from ifonly.readers.ontologies.graph import Ontology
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
    parsed: "Ontology | None" = None  # kept, as the files or graphs may change after loading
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

    @property
    def trained(self) -> dict[str, tuple[Category, ...]]:
        """How the model spells the categories of its inputs, where there is no data to say."""
        inputs = () if self.sample else self.inputs
        words = {x.name: tuple(c for c in x.categories or () if isinstance(c, str)) for x in inputs}
        return {name: each for name, each in words.items() if each}

    @property
    def is_provisional(self) -> bool:
        """Whether an ontology's terms stand for themselves, as no column is known yet."""
        return bool(self.ontologies) and self.known_columns is None

    def for_model(self, inputs: tuple[Column, ...]) -> "Material":
        self.awaited_among([each.name for each in inputs])
        material = replace(self, inputs=inputs)
        is_same = material.known_columns == self.known_columns and material.trained == self.trained
        return material if is_same else material.bound()

    def for_rows(self, columns: Sequence[str]) -> "Material":
        """With the ontologies bound again, if these columns could make a difference."""
        if not (self.awaited_among(columns) or (self.is_provisional and columns)):
            return self
        known = dict.fromkeys([*(self.columns or ()), *columns])
        return replace(self, columns=tuple(known)).bound()

    def awaited_among(self, columns: Sequence[str]) -> dict[str, str | None]:
        """The columns that would bind a term, each with the stand-in that it would replace.

        Raises if it is too late for that.
        """
        if not (self.inferred and (awaited := self.inferred.awaited)):
            return {}
        known = {*(self.known_columns or ()), *names_taken(self.inferred.features)}
        if not (new := [name for name in columns if name not in known]):
            return {}
        from ifonly.readers.ontologies.binding import spellings

        found = {name: awaited[key] for name in new for key in spellings(name) if key in awaited}
        if found and not self.ontologies:
            message = (
                f"the ontology speaks of {listing(found)}, but the policy was pickled "
                "before it knew of that column"
            )
            fix = "load the policy with `columns=`, naming the columns of the rows"
            raise PolicyError(Diagnostic("unbound-column", message, fix))
        return found

    def bound(self) -> "Material":
        """With the ontologies read against the columns that are now known."""
        if not self.ontologies:
            return self
        stated = merge(self.stated)
        if stated.is_partial:  # binding depends on what could not be read
            return self
        from ifonly.readers.ontologies import load_ontology, read_ontology

        parsed = self.parsed
        try:
            parsed = parsed or load_ontology(self.ontologies)
            inferred = read_ontology(
                parsed,
                stated=stated,
                columns=self.known_columns,
                data=self.sample.frame if self.sample else None,
                trained=self.trained,
            )
        except PolicyError as error:
            inferred = Draft(diagnostics=error.diagnostics, is_partial=True)
        return replace(self, parsed=parsed, inferred=inferred)

    def __getstate__(self) -> dict[str, Any]:
        # Another process may lack the files, and an owlready2 ontology cannot be pickled at all.
        # Nor can the triples, since rdflib would respell their literals.
        is_settled = self.inputs or not all(isinstance(each, Path) for each in self.ontologies)
        return vars(self) | {"parsed": None, "ontologies": () if is_settled else self.ontologies}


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
