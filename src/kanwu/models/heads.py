"""What training, compilation and decoding share about the `edit` and `exit` heads."""

NO_EDIT, EXTRA, MISSING_BEFORE, SWAPPED_WITH_NEXT = range(4)
"""The classes of the `edit` head."""

MAX_REPEAT_DISTANCE = 4
"""The `edit` head is told whether a character recurs at each distance up to this, on either side."""

MIN_ERROR_LOGIT = -12.0
"""The error logit of a position that exits early, or that is not a Han character."""

EXIT_LOGIT_OFFSET = 3.0
"""The `exit` head predicts the error logit plus this, so that its loss is sensitive to low logits."""


def get_tapped_depths(layer_count: int) -> tuple[int, int]:
    """Return the two depths whose states the `edit` head reads. The `exit` head reads the second."""
    return max(1, layer_count // 3), max(1, 2 * layer_count // 3)
