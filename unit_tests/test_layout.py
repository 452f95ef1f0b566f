"""Imports run down the layers, and no module reaches into another."""

import ast
import doctest
import importlib
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.runtime.building.definitions import component_types
from unit_tests.helpers import ROOT, on_the_newest_cdk

PACKAGE = ROOT / "airbyte_cdk_ext"


def parsed(path):
    """With each relative import spelled in full."""
    tree, package = ast.parse(path.read_bytes()), ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            node.module = resolve_name("." * node.level + (node.module or ""), package)
    return tree


MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): parsed(path)
    for path in sorted(PACKAGE.rglob("*.py"))
}
# From the bottom up. Those on one line may not import each other.
LAYERS = """
    models
    runtime.values runtime.messages
    runtime.known_code runtime.conventions
    runtime.adapter
    runtime.paths runtime.losses
    runtime.component
    runtime.decoding
    runtime.page
    runtime.expanders runtime.stages
    runtime.extractors
    runtime.cursor_paging
    runtime.counting_paging
    runtime.building
    pipeline
    manifest
    cdk
    checks
    bundle suggest load
    whole_api
    cli
"""
HEIGHTS = {name: n for n, line in enumerate(LAYERS.splitlines()) for name in line.split()}
NOT_IN_THE_RUNTIME = {"yaml", "jsonschema", "click", "rich"}
ON_LOSS = {name for name in ext.__all__ if getattr(ext, name) is ext.OnLoss}
# What NamedTuple gives every instance.
TUPLE_METHODS = {"_replace", "_asdict"}


def imports_of(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def in_folders():
    return [(name, tree) for name, tree in MODULES.items() if "." in name]


def layer_of(parts):
    return ".".join(parts[: 2 if parts[0] == "runtime" else 1])


def our_imports(tree):
    return [each[1:] for each in imports_of(tree) if each[0] == "airbyte_cdk_ext" and each[1:]]


def test_imports_run_down_the_layers():
    pairs = {
        (layer_of(name.split(".")), layer_of(imported))
        for name, tree in in_folders()
        for imported in our_imports(tree)
    }
    assert [(a, b) for a, b in pairs if a != b and HEIGHTS[a] <= HEIGHTS[b]] == []


def test_no_modules_import_each_other_in_a_circle():
    def module_of(parts):
        names = (
            ".".join([*parts[:n], *end]) for n in (len(parts), -1) for end in ([], ["__init__"])
        )
        return next(name for name in names if name in MODULES)

    graph = {name: set(map(module_of, our_imports(tree))) for name, tree in MODULES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_the_runtime_needs_no_manifest_or_terminal_library():
    runtime = [tree for name, tree in in_folders() if name.startswith(("runtime", "models"))]
    assert not {each[0] for tree in runtime for each in imports_of(tree)} & NOT_IN_THE_RUNTIME


def test_each_library_that_we_import_is_declared():
    text = (ROOT / "pyproject.toml").read_text()
    declared = {name.replace("-", "_") for name in re.findall(r'^    "([\w-]+)>=', text, re.M)}
    imported = {each[0] for tree in MODULES.values() for each in imports_of(tree)}
    # ijson comes with the CDKs whose decoder needs it, and duckdb is an extra.
    assert imported - sys.stdlib_module_names - declared == {
        "airbyte_cdk_ext",
        "duckdb",
        "ijson",
        "yaml",
    }
    assert "pyyaml" in declared


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in TUPLE_METHODS


def defined_in(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.attr


def test_no_module_imports_a_private_name():
    found = [
        (name, each)
        for name, tree in MODULES.items()
        for each in imports_of(tree)
        if is_private(each[-1])
    ]
    assert found == []


def test_only_the_cdk_folder_and_the_adapter_use_attributes_private_to_others():
    found = [
        (name, node.attr)
        for name, tree in MODULES.items()
        if not name.startswith(("cdk.", "runtime.adapter"))
        for own in [{*defined_in(tree), "_exit"}]
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and is_private(node.attr) and node.attr not in own
        if getattr(node.value, "id", None) != "self"
    ]
    assert found == []


@on_the_newest_cdk
def test_the_carrier_builds_an_extractor_from_the_runtime_alone():
    program = (
        "import sys, airbyte_cdk_ext as ext\n"
        "ext.Extractor({}, {}, {'extractor': {'type': 'TableExtractor'}})\n"
        "print(*{n.split('.')[1] for n in sys.modules if n.startswith('airbyte_cdk_ext.')})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert sorted(loaded) == ["models", "runtime"]


@pytest.mark.parametrize(
    "name", sorted(set(ext.__all__) - {"models", *vars(ext.models)} - ON_LOSS | component_types())
)
def test_a_public_class_says_what_it_is_for_and_its_examples_run(name):
    public = getattr(ext, name)
    assert not public.__doc__.startswith(name)  # What a dataclass gets in place of a docstring.
    names = vars(importlib.import_module(public.__module__)) | {
        n: getattr(ext, n) for n in ext.__all__
    }
    example = doctest.DocTestParser().get_doctest(public.__doc__, names, name, None, None)
    assert doctest.DocTestRunner().run(example).failed == 0
