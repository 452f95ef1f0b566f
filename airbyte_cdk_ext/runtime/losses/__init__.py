"""What happens when records may be missing.

    detector -> Loss -> LossPolicy -> fail, warn or nothing

A detector says what it saw, and never decides. `RULES` gives each kind of loss its default.
"""

from .policy import RULES, KeptWarnings, Loss, LossKind, LossPolicy, Warnings
from .slices import PreviousPage, Role, SignsSeen, SliceState, open_slices
