"""One response: its documents, what was counted on it, and what it lacked."""

from .counts import BranchCounts, Counts, CustomCounts, Envelope, LevelCounts
from .findings import report_errors, report_findings, report_last_page
from .page import (
    Batches,
    DocumentSource,
    DocumentStage,
    ErrorFinder,
    OnParent,
    Page,
    PageRules,
    page_of,
    replace_stock_decoder,
)
from .template_reads import reads_more_than, reads_of
