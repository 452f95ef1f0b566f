"""One response: its documents, what was counted on it, and what it lacked."""

from .counts import BranchCounts, Counts, LevelCounts
from .page import Batches, DocumentSource, OnParent, Page, PageRules, page_of, replace_stock_decoder
