"""From a source's messages to DuckDB tables that equal the API.

    source.read() -> batches for each stream -> staging -> rows and state, in one transaction

`loading.py` follows the messages. `staging.py` holds what a stream has given, and `table.py` puts
that into the stream's table. `database.py` is the file, and our own records in it.
"""
