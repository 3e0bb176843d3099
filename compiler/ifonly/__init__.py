"""Counterfactual explanations that obey a domain's rules, with proofs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ifonly.version import __version__ as __version__

if TYPE_CHECKING:
    from ifonly.authoring.cases.running import run_tests as run_tests
    from ifonly.authoring.checking.checking import check as check
    from ifonly.authoring.diffing.diffing import diff as diff
    from ifonly.authoring.init.drafting import init_policy as init_policy
    from ifonly.authoring.verifying.verifying import verify as verify
    from ifonly.authoring.what_ifs.answering import why_not as why_not
    from ifonly.explaining.explainer import Explainer as Explainer
    from ifonly.explaining.results import Counterfactual as Counterfactual
    from ifonly.explaining.results import Result as Result
    from ifonly.explaining.streams import Results as Results
    from ifonly.ir.diagnostics import DataError as DataError
    from ifonly.ir.diagnostics import Diagnostic as Diagnostic
    from ifonly.ir.diagnostics import IfonlyError as IfonlyError
    from ifonly.ir.diagnostics import ModelError as ModelError
    from ifonly.ir.diagnostics import OptionError as OptionError
    from ifonly.ir.diagnostics import PolicyError as PolicyError
    from ifonly.models.loading import load_model as load_model
    from ifonly.models.real_rows import LabelledSample as LabelledSample
    from ifonly.models.targets import Range as Range
    from ifonly.policy import Policy as Policy
    from ifonly.policy import load_policy as load_policy
    from ifonly.reports.audits.auditing import Audit as Audit
    from ifonly.reports.audits.auditing import audit as audit
    from ifonly.reports.letters import Letters as Letters

# Names load on first use, so that `ifonly --help` does not wait for pandas.
_HOMES = {
    "Audit": "reports.audits.auditing",
    "Counterfactual": "explaining.results",
    "DataError": "ir.diagnostics",
    "Diagnostic": "ir.diagnostics",
    "Explainer": "explaining.explainer",
    "IfonlyError": "ir.diagnostics",
    "LabelledSample": "models.real_rows",
    "Letters": "reports.letters",
    "ModelError": "ir.diagnostics",
    "OptionError": "ir.diagnostics",
    "Policy": "policy",
    "PolicyError": "ir.diagnostics",
    "Range": "models.targets",
    "Result": "explaining.results",
    "Results": "explaining.streams",
    "audit": "reports.audits.auditing",
    "check": "authoring.checking.checking",
    "diff": "authoring.diffing.diffing",
    "init_policy": "authoring.init.drafting",
    "load_model": "models.loading",
    "load_policy": "policy",
    "run_tests": "authoring.cases.running",
    "verify": "authoring.verifying.verifying",
    "why_not": "authoring.what_ifs.answering",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ifonly' has no attribute {name!r}")
    return getattr(import_module(f"ifonly.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
