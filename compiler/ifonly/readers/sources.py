"""Finding and reading all the files of a policy."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ifonly.ir.diagnostics import Diagnostic, OptionError
from ifonly.ir.origins import NOWHERE, Origin
from ifonly.readers import limits
from ifonly.readers.draft import Draft
from ifonly.readers.mistakes import suggestion
from ifonly.readers.yaml_files.drafting import read_yaml

# An ontology's suffix says nothing of its syntax, so a suffix only tells YAML from the rest.
_YAML_SUFFIXES = (".yaml", ".yml")


@dataclass
class Sources:
    """The YAML files, read, with each one after those it includes. Ontologies wait for columns."""

    drafts: list[Draft] = field(default_factory=list)
    ontologies: list[Any] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)


def gather(sources: Any) -> Sources:
    given = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not given:
        raise OptionError(Diagnostic("bad-option", "no policy is given", "name at least one file"))
    gatherer = _Gatherer()
    for source in given:
        if isinstance(source, str | os.PathLike):
            gatherer.add(Path(source), NOWHERE, ())
        elif _is_ontology(type(source).__mro__):
            gatherer.sources.ontologies.append(source)
        else:
            message = f"a policy cannot be read from a {type(source).__name__}"
            help = "give a path, an rdflib Graph, an owlready2 Ontology, or a list of them"
            raise OptionError(Diagnostic("bad-option", message, help))
    return gatherer.sources


def _is_ontology(classes: Iterable[type]) -> bool:
    return any(each.__module__.partition(".")[0] in ("rdflib", "owlready2") for each in classes)


def absent_file(path: Path, origin: Origin) -> Diagnostic | None:
    if os.path.exists(path):
        return None
    help = "check the spelling" + (", starting from this file's folder" if origin.file else "")
    if os.path.isdir(path.parent) and os.access(path.parent, os.R_OK):
        help = suggestion(path.name, sorted(os.listdir(path.parent))[:5000], help)
    if any(part in ("http:", "https:") for part in path.parts):
        help = "nothing is ever downloaded: save the file, and name the copy"
    place = origin if origin.file else Origin(str(path))
    return Diagnostic("file-not-found", f"there is no file `{path}`", help, place)


class _Gatherer:
    def __init__(self) -> None:
        self.sources = Sources()
        self.seen: set[Path] = set()

    def add(self, path: Path, origin: Origin, includers: tuple[Path, ...]) -> None:
        if absent := absent_file(path, origin):
            self.report(absent)
            return
        real = path.resolve()
        if real in includers:
            message = f"`{path.name}` includes itself, by way of this file"
            self.report(Diagnostic("include-cycle", message, "remove one of the includes", origin))
        elif real in self.seen:
            return
        elif len(self.seen) >= limits.INCLUDED_FILES:
            message = f"the policy has more than {limits.INCLUDED_FILES} files"
            self.report(Diagnostic("policy-too-large", message, "join some of them", origin))
        else:
            self.seen.add(real)
            self.sources.files.append(path)
            if path.suffix.lower() in _YAML_SUFFIXES:
                self.add_yaml(path, (*includers, real))
            else:
                self.sources.ontologies.append(path)

    def add_yaml(self, path: Path, includers: tuple[Path, ...]) -> None:
        draft = read_yaml(path)
        if include := draft.settings.pop("include", None):
            for each in include.value:
                self.add(path.parent / each.value, each.origin, includers)
        self.sources.drafts.append(draft)

    def report(self, diagnostic: Diagnostic) -> None:
        self.sources.drafts.append(Draft(diagnostics=[diagnostic], is_partial=True))
