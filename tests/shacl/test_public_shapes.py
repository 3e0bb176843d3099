"""Two of FörderFunke's profiles for German benefits."""

import pandas as pd
import pytest

from ifonly.ir.diagnostics import PolicyError
from ifonly.policy import load_policy

APPLICANT = {
    "birthDate": "1990-05-01",
    "age": 34,
    "financialDifficulty": True,
    "habitualResidence": "habitualResidence-ger",
    "employmentStatus": "employmentStatus-employed",
    "socialBenefitsReceiving": "socialBenefitsReceiving-none",
    "householdMembers": 2,
    "assets": 5000,
    "assetLimitHousingAllowance": 60000,
}
OTHER = APPLICANT | {"age": 70, "householdMembers": 5, "habitualResidence": "abroad"}


@pytest.fixture
def public(shared):
    return shared / "ontologies" / "public"


def test_the_housing_benefit_compiles_with_nothing_else_given(public):
    policy = load_policy(public / "foerderfunke_wohngeld.ttl")

    assert len(policy.rules) == 8
    assert policy.feature("hasAge").is_number
    assert policy.feature("assetLimitHousingAllowance").is_number


@pytest.mark.parametrize(
    ("change", "broken"),
    [
        ({}, []),
        ({"age": 15}, []),
        ({"age": 14}, ["hasage"]),
        ({"assets": 60000}, ["assets"]),
        ({"financialDifficulty": False}, ["financialdifficulty"]),
        ({"employmentStatus": "employmentStatus-inEducation"}, ["employmentstatus"]),
        (
            {"socialBenefitsReceiving": "socialBenefitsReceiving-bafoeg"},
            ["socialbenefitsreceiving"],
        ),
        ({"birthDate": None}, ["birthdate"]),
    ],
)
def test_the_housing_benefit_refuses_the_right_applicants(public, change, broken):
    applicant = APPLICANT | change
    data = pd.DataFrame([APPLICANT, applicant, OTHER])
    policy = load_policy(public / "foerderfunke_wohngeld.ttl", data=data)

    assert [name.split("-")[0] for name in policy.broken_rules(applicant, applicant)] == broken


def test_both_mistakes_in_the_unemployment_benefit_are_reported(public):
    with pytest.raises(PolicyError) as raised:
        load_policy(public / "foerderfunke_arbeitslosengeld.ttl")

    found = {each.code: each for each in raised.value.diagnostics}
    assert found.keys() == {"malformed-shape", "empty-shape"}
    assert "no `sh:path`" in found["malformed-shape"].message
    assert "square brackets" in found["empty-shape"].help
    assert all(40 <= each.line <= 42 for each in found.values())
