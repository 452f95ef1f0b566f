"""What APIs commonly mean by a key: that a list goes on, or that a request failed.

A sync, `try` and `suggest` all read these tables. A new convention is one more row.
"""

from .errors import ERROR_KEYS, ReportedErrors, errors_in, is_refusal, listed_errors, top_of_xml
from .keys import as_count, as_flag, holds_records, id_of, is_nearly, is_set, plain_key
from .signs import (
    Sign,
    SignKind,
    is_link,
    links_in_header,
    may_be_a_sign,
    next_link_in,
    sign_of_more,
    signs_beside,
    signs_in,
    signs_named_after,
)
