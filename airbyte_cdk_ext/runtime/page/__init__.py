"""One response: its documents, what was counted on it, and what it lacked."""

from .counts import BranchCounts, Counts, CustomCounts, LevelCounts
from .list_read import ListRead
from .misses import (
    report_empty_page,
    report_errors_beside_records,
    report_misses,
    report_unread_pages,
    unread_pages_message,
)
from .page import (
    Batches,
    DocumentSource,
    DocumentStage,
    Page,
    PageRules,
    page_of,
    replace_stock_decoder,
)
from .reported_errors import ErrorRules
from .slice_memory import SignsSeen
from .template_reads import reads_more_than, reads_of
