"""`schema`: the installed CDK's schema, merged with ours."""

import json

from ..cdk import versions
from ..manifest.schema import merged_with


def run() -> int:
    # The CDK's examples hold unquoted dates.
    print(json.dumps(merged_with(versions.installed_schema()), indent=2, default=str))
    return 0
