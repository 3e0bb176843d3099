import pytest

import ifonly
from tests.cli.running import run
from tests.reports.samples import POLICY, option, result


@pytest.fixture
def letter(tmp_path):
    def write(template, name="letter.txt", **cells):
        (tmp_path / name).write_text(template, encoding="utf-8")
        return ifonly.Letters(POLICY, tmp_path / name).write(result(), cells)

    return write


def test_the_default_letter_gives_actions_ranges_and_consequences():
    text = ifonly.Letters(POLICY).write(result())
    assert "Lower loan term from 48 months to 24 months." in text
    assert "with the other changes as listed: 24 months or less, down to 6 months." in text
    assert "Insured would go from no to yes." in text


def test_a_customer_is_not_told_to_do_what_the_rules_forbid():
    blocked = result("impossible", blocked_by=["change(sex)"], if_waived=option({"sex": "FM"}))
    text = ifonly.Letters(POLICY).write(blocked)
    assert "none would alter" in text and "sex" not in text


@pytest.mark.parametrize("status", ["unknown", "already", "invalid"])
def test_only_a_proof_tells_a_customer_that_nothing_helps(status):
    assert "none would alter" not in ifonly.Letters(POLICY).write(result(status))


def test_cells_stay_text(letter):
    town = "<b>{{ 7 * 7 }}\x0c"
    assert letter("{{ cells.town }}", town=town) == "<b>{{ 7 * 7 }}\\x0c"
    assert letter("{{ cells.town }}", "letter.html.j2", town=town).startswith("&lt;b&gt;{{")
    assert letter("{{ cells.town }}{{ message }}", town=float("nan")) == ""


@pytest.mark.parametrize(
    "expression",
    [
        "''.__class__.__mro__",
        "options.clear()",
        "cycler.__init__.__globals__",
        "'a' * 10 ** 10",
        "9 ** (9 ** 9)",
        "'a'|center(10000000000)",
        "'a'.ljust(10000000000)",
        "'%9999999999s' % 'a'",
        "'{:>9999999999}'.format('a')",
        "1 / 0",
        "optoins",
        "1 +",
    ],
)
def test_a_template_that_fails_names_its_line(letter, expression):
    with pytest.raises(ifonly.IfonlyError) as refusal:
        letter("Dear customer,\n{{ " + expression + " }}\n")
    (found,) = refusal.value.diagnostics
    assert (found.code, found.line) == ("bad-template", 2)


def test_a_template_reads_no_file_and_has_an_end(letter):
    endless = "{% for a in range(9999) %}{% for b in range(9999) %}words {% endfor %}{% endfor %}"
    for template in ('{% include "letter.txt" %}', endless):
        with pytest.raises(ifonly.IfonlyError, match="bad-template"):
            letter(template)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{% for b in range(99999) %}{% endfor %}", "more than 1,000,000 steps"),
        ("{% set s.text = s.text ~ s.text %}", "`~` would be too large"),
        ("{% set s.text = s.text + s.text %}", "`\\+` would be too large"),
        ("{% set s.text = [s.text, s.text]|join %}", "`join` would be too large"),
    ],
)
def test_a_loop_that_writes_nothing_is_stopped_too(letter, body, cause):
    start = "{% set s = namespace(text='a') %}{% for a in range(99999) %}"
    with pytest.raises(ifonly.IfonlyError, match=cause):
        letter(start + body + "{% endfor %}")


def test_the_limits_leave_ordinary_layout_alone(letter):
    template = "{{ cells.n|center(9) }}|{{ '%.2f' % cells.n }}|{{ '{:,}'.format(cells.n) ~ '!' }}"
    assert letter(template, n=2500000) == " 2500000 |2500000.00|2,500,000!"


def test_each_letter_gets_its_own_rows_cells(examples, tmp_path):
    rows, template, folder = tmp_path / "rows.csv", tmp_path / "letter.j2", examples / "hiring"
    rows.write_text("fit,gender,weight,age,zip\nno,M,95,28,007\nno,M,x,28,008\nyes,F,110,28,009\n")
    template.write_text("{{ cells.zip }} {{ values.weight }} {{ options[0].actions|listed }}")
    model = ("--model", folder / "classifier.yaml", "--target", "hired")

    ended = run(
        *("explain", folder / "policy.yaml", *model, "--rows", rows),
        *("--row", 2, "--template", template),
    )

    assert ended.out == "009 110 pounds raise weight from 110 pounds to 130 pounds\n"
