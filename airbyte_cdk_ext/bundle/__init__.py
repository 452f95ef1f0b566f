"""Making a manifest and one `components.py` that run on a CDK without our package."""
