"""Loading a `components.py`, behind the CDK's gate."""

import sys
from types import ModuleType

from airbyte_cdk.sources.declarative.parsers import custom_code_compiler

from ..manifest import files


def load_components(path: str | None) -> None:
    if path is None:
        return
    if not custom_code_compiler.custom_code_execution_permitted():
        raise files.FileError(path, "To run custom code, set AIRBYTE_ENABLE_UNSAFE_CODE=true.")
    text = files.as_text(files.read_bytes(path, files.MAX_MANIFEST_BYTES), path)
    module = ModuleType(custom_code_compiler.COMPONENTS_MODULE_NAME)
    module.__file__ = path
    # Before it runs, since a dataclass looks its own module up.
    for name in module.__name__, custom_code_compiler.SDM_COMPONENTS_MODULE_NAME:
        sys.modules[name] = module
    try:
        exec(compile(text, path, "exec"), vars(module))
    except Exception as error:
        cause = f"The file cannot be imported: {type(error).__name__}: {error}"
        raise files.FileError(path, cause) from error
