"""One response: its documents, what was counted on it, and what it lacked."""

from .counts import BranchCounts, Counts, LevelCounts
from .findings import replace_stock_decoder, report_errors, report_findings, report_last_page
from .page import Batches, DocumentSource, OnParent, Page, PageRules, page_of
