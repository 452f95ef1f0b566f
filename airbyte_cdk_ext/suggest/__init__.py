"""From a request to a connector. `steps.py` runs these steps in order:

1. `request`: what the user asked for, without its secrets.
2. `pages`, with `calls`, `responses`, `page_hints` and `paginators`.
3. `lists`, with `list_shapes`, `list_rules` and `envelope`.
4. `streams`, with `keys`, `layout`, `extractors` and `cursor`.
5. `manifest`.

Every step uses `words` and `writing`.
"""
