"""`validate`: the text and the place of each kind of mistake."""

from pathlib import Path

import pytest

from airbyte_cdk_ext.manifest import files
from unit_tests.commands import invoke, manifest_text, paging
from unit_tests.helpers import load_yaml

pytestmark = pytest.mark.usefixtures("folder")
MISTAKES = load_yaml(Path(__file__).with_name("mistakes.yaml").read_bytes())
SOUND = manifest_text("{type: DpathExtractor, field_path: [données]}")
MISSPELT = manifest_text("type: DpathExtractor\nfield_path: [données]\non_mising_path: fail")


def validate(content, *flags):
    Path("m.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return invoke("validate", "m.yaml", *flags)


@pytest.mark.parametrize("case", MISTAKES, ids=lambda case: case["name"])
def test_mistake(case):
    outcome = validate(
        manifest_text(case["extractor"], case.get("retriever", ""), case.get("top", ""))
    )
    findings = [line for line in outcome.out.splitlines() if not line.startswith("m.yaml: ")]
    assert findings == case["says"].splitlines()
    assert outcome.status == (": error: " in case["says"])


def test_strict_fails_on_a_warning():
    extractor = (
        "{type: DpathExtractor, field_path: [], record_expander: {expand_records_from_field: [a]}}"
    )
    text = manifest_text(extractor, paging("{type: PageIncrement, page_size: '{{ config.size }}'}"))
    Path("config.json").write_text('{"size": 1}')
    assert validate(text, "--strict").status == 0
    assert validate(text, "--config", "config.json").status == 0
    outcome = validate(text, "--config", "config.json", "--strict")
    assert (outcome.status, outcome.out.splitlines()[-1]) == (1, "m.yaml: 0 errors, 1 warning")


def test_every_manifest_is_checked_whatever_came_before():
    Path("sound.yaml").write_text(SOUND, "utf-8")
    outcome = invoke("validate", "absent.yaml", "sound.yaml")
    assert outcome.status == 1
    assert outcome.out.splitlines() == [
        "absent.yaml: error: The file cannot be read: No such file or directory.",
        "sound.yaml: valid",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_gives_the_same_result_however_it_was_saved(encoding, newline):
    assert validate(MISSPELT.replace("\n", newline).encode(encoding)) == validate(MISSPELT)


def doubling(first, refer):
    lines = [f"  n{n}: &n{n} [{refer(n - 1)}, {refer(n - 1)}]" for n in range(1, 40)]
    return "\n".join(["definitions:", f"  n0: &n0 {first}", *lines])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "A manifest is a YAML mapping"),
        ("- a list", "A manifest is a YAML mapping"),
        ("a:\n\tb: 1", "Indent with spaces, not tabs."),
        (SOUND.encode("latin-1"), "not whole UTF-8 or UTF-16 text"),
        ("a: " + "[" * 50_000, "nested more than 120 deep"),
        ("a: &a [*a]", "nested more than 120 deep"),
        (doubling("[x]", "*n{}".format), "past 2,000,000 values"),
        (doubling("[x]", "'#/definitions/n{}'".format), "past 2,000,000 values"),
        (b"#" * (files.MAX_MANIFEST_BYTES + 1), "larger than the limit, 20 MB"),
        ("a: !!python/object/apply:os.getcwd []", "could not determine a constructor"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_loaded_is_refused_with_its_cause(content, cause):
    outcome = validate(content)
    assert outcome.status == 1
    assert outcome.out.startswith("m.yaml")
    assert cause in outcome.out


def test_a_pasted_no_break_space_is_named():
    outcome = validate("version:\N{NO-BREAK SPACE}7.0.0\ntype: DeclarativeSource\n")
    assert outcome.out.splitlines()[0] == (
        "m.yaml:2:5: error: The file is not valid YAML: mapping values are not allowed here. "
        "Line 1 has a no-break space: replace it with a plain one."
    )
