"""The text of a bundle's `components.py`: the installed runtime, then the author's code."""

import inspect
import zlib
from importlib.metadata import version
from pathlib import Path

from ..runtime.building.definitions import CLASS_PREFIX
from . import importer
from .authors_code import BUNDLED_CLASSES, FIRST_LINE, YOUR_CODE, AuthorsCode

_PACKAGE = Path(__file__).resolve().parents[1]
_CARRIED = ("__init__.py", "models/*.py", "runtime/**/*.py")
_HEADER = """\
{first_line} {version}. Do not edit it above the line "{your_code}".
# To make it again with a newer release, in this folder:
#
#     airbyte-cdk-ext bundle manifest.yaml --components-path components.py --output DIR
#
# A change to an extractor in manifest.yaml needs no new bundle.
"""


def components_text(authors: AuthorsCode) -> str:
    sources = _sources()
    # Bundles of the same code share their modules, and those of any other release stay apart.
    package = f"_airbyte_cdk_ext_{zlib.crc32(repr(sources).encode()):08x}"
    header = _HEADER.format(
        first_line=FIRST_LINE, version=version("airbyte-cdk-ext"), your_code="Your own code"
    )
    modules = "".join(f"{path!r}: r'''{source}''',\n\n" for path, source in sources.items())
    classes = "".join(
        f"from {package}.runtime.building.carrier import {name} as {CLASS_PREFIX}{name}\n"
        for name in BUNDLED_CLASSES
    )
    functions = (inspect.getsource(f) for f in (importer.install_cdk_ext, importer.register_module))
    parts = [
        header + "".join(authors.future_imports),
        *(text.replace("def ", "def _", 1) for text in functions),
        f"_install_cdk_ext({package!r}, {{\n\n{modules}}})\n",
        classes + ("_register_module(globals())\n" if authors.text else ""),
        YOUR_CODE + authors.importing(package),
    ]
    return "\n\n".join(parts)


def _sources() -> dict[str, str]:
    found = (path for pattern in _CARRIED for path in sorted(_PACKAGE.glob(pattern)))
    return {path.relative_to(_PACKAGE).as_posix(): path.read_text("utf-8") for path in found}
