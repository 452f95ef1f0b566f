import gc

# Here and not in conftest.py, so that it holds while the CDK is imported too.
gc.set_threshold(50_000)
