"""From a request to a connector.

    request -> pages -> lists -> streams -> manifest

`suggestion.py` runs these steps in order. Only `calls.py` calls the API.
"""
