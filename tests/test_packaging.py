import tomllib

from tests.conftest import ROOT


def test_every_package_goes_into_the_wheel():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    folders = {path.parent for path in (ROOT / "compiler").rglob("*.py")}
    packages = {".".join(each.relative_to(ROOT / "compiler").parts) for each in folders}

    listed = settings["tool"]["setuptools"]["packages"]

    assert sorted(listed) == sorted(packages | {"ifonly.asp", "ifonly.ontology"})
