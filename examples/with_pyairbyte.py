"""Read a manifest into PyAirbyte's local cache, twice. The second run resumes from the first.

Run it from the repository's root, with a Python that has `airbyte` installed:

    python -m examples.with_pyairbyte .venv/bin/airbyte-cdk-ext
"""

import os
import sys
import tempfile
from pathlib import Path

from examples import api


def main(executable: str) -> None:
    # Read on import. Turns off telemetry, and the look-up in Airbyte's public registry.
    os.environ.setdefault("AIRBYTE_OFFLINE_MODE", "1")
    import airbyte

    # PyAirbyte passes only the protocol's own flags.
    manifest = Path(__file__).with_name("stripe_invoice_lines.yaml").resolve()
    os.environ["AIRBYTE_CDK_EXT_MANIFEST"] = str(manifest)
    with api.running() as server, tempfile.TemporaryDirectory() as folder:
        cache = airbyte.new_local_cache("invoices", cache_dir=folder)
        for run in ("first", "second"):
            source = airbyte.get_source(
                "source-invoices",
                config={"base_url": server.url},
                streams="*",
                local_executable=Path(executable).resolve(),
            )
            read = source.read(cache).processed_records
            print(
                f"The {run} run read {read} records; the cache holds {len(cache['invoice_lines'])}."
            )


if __name__ == "__main__":
    main(sys.argv[1])
