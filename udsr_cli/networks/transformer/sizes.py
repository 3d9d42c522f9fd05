"""The transformer's sizes."""

from dataclasses import dataclass

MAX_INPUTS = 10
MAX_POINTS = 200
# An end-to-end model embeds each of a point's float tokens, and joins them.
WORD_WIDTH = 64
POINT_WIDTH = 3 * (MAX_INPUTS + 1) * WORD_WIDTH


@dataclass(frozen=True)
class Architecture:
    # True reads each point as float tokens and writes constants too. False reads summaries of
    # the table and writes skeletons.
    end_to_end: bool
    width: int
    feed_forward: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    max_length: int  # in tokens of the vocabulary


SIZES = {
    "paper": Architecture(True, 512, 2048, 16, 4, 16, 200),
    "medium": Architecture(False, 256, 1024, 8, 4, 4, 48),
    "small": Architecture(False, 128, 256, 4, 2, 3, 48),
}
