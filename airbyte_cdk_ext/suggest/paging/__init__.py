"""Finding out how an API pages: what a page hints at, the candidates, and the test of each."""
