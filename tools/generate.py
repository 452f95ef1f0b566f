"""Write the pydantic models and the field reference from the schema, or check them for drift."""

import argparse
import ast
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[1]
SCHEMA = ROOT / "schemas/extractors.yaml"
MODELS = ROOT / "airbyte_cdk_ext/models/__init__.py"
REFERENCE = ROOT / "docs/reference.md"
NOTICE = "Generated from schemas/extractors.yaml by bin/generate_models. Do not edit."
GENERATOR_OPTIONS = """
    --input-file-type jsonschema --output-model-type pydantic_v2.BaseModel
    --target-python-version 3.10 --use-standard-collections --use-union-operator --use-annotated
    --enum-field-as-literal one --set-default-enum-member --strict-types str int
    --remove-special-field-name-prefix --use-double-quotes
"""
REFERENCE_HEAD = f"""<!-- {NOTICE} -->
# Field reference

A path is a list of keys and indexes; [paths](paths.md) gives the rules. Path segments may be
templates that read `config` and `parameters`. Field names, labels and column names are plain text.
Every component also takes `$parameters`, and its own name as `type`. An extractor must have a
`type`. The other required fields are in bold.
"""
CHOICES_HEAD = "## Choices\n\n| Type | Values |\n|---|---|"
SHARED_TITLE = "On every extractor"
SHARED_HEAD = (
    "Where one extractor holds others, only the outermost takes the `page_*` and `on_*` options "
    "and `json_text_paths`."
)


def models_text() -> str:
    command = ["datamodel_code_generator", "--input", str(SCHEMA), *GENERATOR_OPTIONS.split()]
    generated = run([*command, "--custom-file-header", f'"""{NOTICE}"""'])
    return run(["ruff", "format", "--stdin-filename", str(MODELS)], with_root_last(generated))


def with_root_last(code: str) -> str:
    """The generator puts the root model before the extractors that hold one another."""
    root = next(n for n in ast.parse(code).body if getattr(n, "name", "") == "AnyExtractor")
    text = ast.get_source_segment(code, root) or ""
    rebuild = "AnyExtractor.model_rebuild()\n"
    return f"{code.replace(text, '').replace(rebuild, '')}\n\n{text}\n"


def run(module_and_arguments: list[str], text: str = "") -> str:
    command = [sys.executable, "-m", *module_and_arguments]
    return subprocess.run(
        command, input=text, stdout=subprocess.PIPE, text=True, check=True, cwd=ROOT
    ).stdout


def reference_text() -> str:
    schema = yaml.safe_load(SCHEMA.read_bytes())
    definitions = schema["definitions"] | schema["additions"]
    ours = {name: each for name, each in definitions.items() if not each.get("defined_by_cdk")}
    extractors = [each["properties"] for name, each in ours.items() if name.endswith("Extractor")]
    shared = {k: v for k, v in extractors[0].items() if all(e.get(k) == v for e in extractors)}
    common = {"description": SHARED_HEAD, "properties": shared}
    components = ((n, without(shared, n, each)) for n, each in ours.items() if "enum" not in each)
    parts = [(SHARED_TITLE, common), *components]
    sections = ["\n".join(section(name, definition, ours)) for name, definition in parts]
    choices = (choices_row(name, each) for name, each in ours.items() if "enum" in each)
    return "\n".join([REFERENCE_HEAD, *sections, CHOICES_HEAD, *choices, ""])


def without(shared: dict[str, Any], name: str, definition: dict[str, Any]) -> dict[str, Any]:
    if not name.endswith("Extractor"):
        return definition
    own = {key: each for key, each in definition["properties"].items() if key not in shared}
    link = "It also takes the [options of every extractor](#on-every-extractor)."
    return definition | {"properties": own, "description": f"{definition['description']} {link}"}


def section(name: str, definition: dict[str, Any], ours: dict[str, Any]) -> Iterator[str]:
    yield f"## {name}\n"
    yield definition["description"] + "\n"
    yield "| Field | Type | Meaning | Example |\n|---|---|---|---|"
    for field_name, field in definition["properties"].items():
        if field_name not in ("$parameters", "type"):
            is_required = field_name in definition.get("required", ())
            shown = f"**`{field_name}`**" if is_required else f"`{field_name}`"
            default = f" Default: `{flow(field['default'])}`." if "default" in field else ""
            meaning = field["description"].replace('"*"', '`"*"`') + default
            yield f"| {shown} | {kind(field, ours)} | {meaning} | `{flow(field['examples'][0])}` |"
    yield ""


def choices_row(name: str, definition: dict[str, Any]) -> str:
    text = definition["description"]
    for member in definition["enum"]:
        text = text.replace(f"{member} ", f"`{member}` ", 1)
    return f"| {name} | {text} |"


def kind(field: dict[str, Any], ours: dict[str, Any]) -> str:
    if "interpolation_context" in field:
        return "path"
    if "anyOf" in field and "extractor" in str(field["anyOf"]).lower():
        return "extractor"
    if "items" in field:
        return f"list of {kind(field['items'], ours)}"
    if "anyOf" in field:
        return " or ".join(kind(choice, ours) for choice in field["anyOf"])
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        anchor = "choices" if "enum" in ours.get(name, ()) else name.lower()
        return f"[{name}](#{anchor})" if name in ours else name
    return field["type"] if isinstance(field["type"], str) else " or ".join(field["type"])


def flow(value: Any) -> str:
    text = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=1000)
    return text.strip()[1:-1]


def main() -> int:
    parser = argparse.ArgumentParser(prog="bin/generate_models", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail on drift")
    only_check = parser.parse_args().check
    wanted = {MODELS: models_text(), REFERENCE: reference_text()}
    stale = [p for p, text in wanted.items() if not p.exists() or p.read_text("utf-8") != text]
    for path in stale:
        if only_check:
            print(f"{path.relative_to(ROOT)} differs from the schema. Run bin/generate_models.")
        else:
            path.write_text(wanted[path], "utf-8")
    return int(only_check and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
