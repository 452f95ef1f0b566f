"""Making a bundle through the command line, and reading it with a stock source."""

import hashlib
import json
from pathlib import Path

from airbyte_cdk_ext.cdk import versions
from unit_tests.commands import invoke
from unit_tests.helpers import load_yaml


def bundle(manifest, code=None, output="out"):
    Path("m.yaml").write_text(
        manifest if isinstance(manifest, str) else json.dumps(manifest), "utf-8"
    )
    if code is not None:
        Path("own.py").write_text(code, "utf-8")
    own_code = ["--components-path", "own.py"] if code else []
    return invoke("bundle", "m.yaml", "--output", output, *own_code)


def made(manifest, code=None, output="out"):
    """The bundle's manifest, and a stock source that injects its code."""
    outcome = bundle(manifest, code, output)
    assert outcome.status == 0, outcome.err
    text = Path(output, "components.py").read_text("utf-8")
    checksums = {"md5": hashlib.md5(text.encode()).hexdigest()}
    injected = {"__injected_components_py": text, "__injected_components_py_checksums": checksums}

    def source(config, **arguments):
        return versions.StockSource(config={**config, **injected}, **arguments)

    return load_yaml(Path(output, "manifest.yaml").read_bytes()), source
