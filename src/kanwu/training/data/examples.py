"""A training sentence, with labels for each written character."""

from enum import IntEnum
from typing import NamedTuple

from kanwu.evaluation.alignment import align_edits
from kanwu.evaluation.readers import Pair
from kanwu.models import heads


class EditLabel(IntEnum):
    """The classes of the `edit` head, in the order of its outputs."""

    NONE = heads.NO_EDIT
    EXTRA = heads.EXTRA
    MISSING_BEFORE = heads.MISSING_BEFORE
    SWAPPED_WITH_NEXT = heads.SWAPPED_WITH_NEXT


class Origin(IntEnum):
    TRUSTED = 0
    WEB = 1
    """Text that may have errors of its own: see the recipe's `web_text`."""
    TEACHER_LABELLED = 2
    """Text that is trained toward the teacher's outputs: see `distillation.text`."""


class Example(NamedTuple):
    source: str
    target: str
    """`source` with its substitutions corrected, so of equal length. Other errors remain in it."""
    edit_labels: bytes = b""
    """An `EditLabel` for each character of `source`; empty if all are `NONE`."""
    origin: Origin = Origin.TRUSTED

    def truncate(self, max_length: int) -> "Example":
        return Example(
            self.source[:max_length], self.target[:max_length], self.edit_labels[:max_length], self.origin
        )


def label_pair(pair: Pair, *, with_edits: bool = True) -> Example | None:
    """Return the labels of `pair`, or None if its lengths differ by an edit that no label describes.

    Without `with_edits`, a pair of equal length has only substitutions, as in the published benchmarks.
    """
    source, target = pair
    positional = Example(source, target) if len(source) == len(target) else None
    if positional and (not with_edits or source == target):
        return positional
    corrected, labels = list(source), bytearray(len(source))
    edits = align_edits(source, target)
    for index, (start, end, replacement, kind) in enumerate(edits):
        max_end = edits[index + 1].start if index + 1 < len(edits) else len(source)
        if kind == "spelling":
            corrected[start:end] = replacement
        elif kind == "swapped" and end - start == 2:
            labels[start] = EditLabel.SWAPPED_WITH_NEXT
        elif kind == "missing" and start == end < max_end:
            labels[start] = EditLabel.MISSING_BEFORE
        elif kind == "extra" and not replacement:
            # Label the last copy of a repeat, as the error generator does.
            while end < max_end and source[start] == source[end]:
                start, end = start + 1, end + 1
            labels[start:end] = [EditLabel.EXTRA] * (end - start)
        else:
            return positional
    return Example(source, "".join(corrected), bytes(labels))
