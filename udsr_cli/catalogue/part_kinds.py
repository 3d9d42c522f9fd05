"""The entries that may be parts of a sum, and the prior on their sums."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from udsr_cli import tuning
from udsr_cli.catalogue.composite import Part, summed
from udsr_cli.catalogue.context import Context
from udsr_cli.catalogue.entries import BACKGROUND, Catalogue
from udsr_cli.catalogue.odds import candidates
from udsr_cli.models.curve import Curve


class PartKinds:
    """For sums in the column `along` of a table with `n_inputs`."""

    def __init__(self, catalogue: Catalogue, context: Context, along: int, n_inputs: int) -> None:
        self.along, self._n_inputs = along, n_inputs
        self.backgrounds = [e for e in catalogue.entries.values() if e.part == BACKGROUND]
        self.prices = prices = {  # in nats, of each kind that is no background
            each.entry: each.model.nats or 0.0
            for each in candidates(catalogue, context, [along], 1)
            if each.entry.part not in (None, BACKGROUND)
        }
        # Of each family only the simplest kind is tried anew. The others are reached by a change.
        by_size = sorted(prices, key=lambda entry: (entry.model.count, not entry.is_staple))
        self.firsts = list({entry.part: entry for entry in reversed(by_size)}.values())
        self.firsts += [entry for entry in prices if entry.is_own and entry not in self.firsts]
        self.decays = [entry for entry in self.firsts if entry.model.roles[1:] == ["rate"]]

    def priced(self, parts: Sequence[Part]) -> Curve:
        """Their sum, with its price. Parts of one kind may stand in any order.

        A dip beside a peak is another kind, and a sinusoid beside it makes another composite.
        """
        kinds = Counter((p.entry, p.model.values[0] > 0) for p in parts if not p.is_background)
        families = {entry.part for entry, _ in kinds if entry not in self.decays}
        nats = tuning.COMPOSITE_NATS * max(len(families), 1) + math.log(self._n_inputs)
        nats += sum((p.model.count - 1) * tuning.REPEAT_NATS for p in parts if p.is_background)
        for (entry, _), count in kinds.items():
            nats += self.prices[entry] + (count - 1) * tuning.REPEAT_NATS - math.lgamma(count + 1)
        return replace(summed(parts), nats=nats)
