"""What the expanders remember from one page of a slice to the next.

A component serves many slices at once, so the memory cannot live on the component. But one thread
reads a slice from its first page to its last. When a paginator asks for another page, it leaves the
memory with the thread, and the next page of the same extractor takes it from there.
"""

import threading
from collections import defaultdict
from dataclasses import dataclass, field

from ..conventions import Sign


@dataclass
class SignsSeen:
    """At one level of expanders."""

    # Some page of the slice has had two parents, so a lone parent is no wrapper of the paged list.
    has_had_two_parents: bool = False
    # The signs of truncation that have not been reported yet.
    unreported: set[Sign] = field(default_factory=set)


# By the id of a level's plan.
SliceMemory = defaultdict[int, SignsSeen]
_this_thread = threading.local()


def take_memory(extractor_id: int) -> SliceMemory:
    memory: SliceMemory | None = vars(_this_thread).pop(str(extractor_id), None)
    return defaultdict(SignsSeen) if memory is None else memory


def leave_memory(extractor_id: int, memory: SliceMemory) -> None:
    vars(_this_thread)[str(extractor_id)] = memory
