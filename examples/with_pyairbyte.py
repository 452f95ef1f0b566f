"""Load a manifest's streams into a DuckDB file, through PyAirbyte. A second run gets only changes.

Run it with a Python that has `airbyte` installed, and with `airbyte-cdk-ext` on the PATH:

    python examples/with_pyairbyte.py manifest.yaml config.json shop.duckdb
"""

import json
import os
import shutil
import sys
from pathlib import Path


def main(manifest: str, config: str, database: str) -> None:
    # PyAirbyte reads this on import. It turns off telemetry, and the look-up in Airbyte's registry.
    os.environ.setdefault("AIRBYTE_OFFLINE_MODE", "1")
    import airbyte

    # PyAirbyte passes only the protocol's own flags, so a variable names the manifest.
    os.environ["AIRBYTE_CDK_EXT_MANIFEST"] = str(Path(manifest).resolve())
    source = airbyte.get_source(
        f"source-{Path(manifest).stem}",
        config=json.loads(Path(config).read_bytes()),
        streams="*",
        local_executable=Path(shutil.which("airbyte-cdk-ext") or sys.exit(__doc__)),
    )
    cache = airbyte.DuckDBCache(db_path=Path(database).resolve())
    result = source.read(cache)
    print(f"Read {result.processed_records} records.")
    for name, table in result.streams.items():
        print(f"{name}: {len(table)} rows")


if __name__ == "__main__":
    main(*sys.argv[1:])
