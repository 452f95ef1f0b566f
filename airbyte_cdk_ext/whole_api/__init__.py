"""Several endpoints in one manifest. `suggest/` learns each one, and this package joins them."""
