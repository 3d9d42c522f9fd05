"""The settings that proposers read."""

from dataclasses import dataclass, field

from udsr_cli.proposers.decoding.settings import TpsrSettings
from udsr_cli.proposers.dsr_gp.settings import SearchSettings
from udsr_cli.proposers.simplify.settings import SimplifySettings
from udsr_cli.selection.settings import AnswerSettings


@dataclass
class ProposerSettings(SearchSettings):
    # Standard models as candidates: on, off, or the path of a YAML file that adds to them.
    catalogue: str = "on"
    aif: SimplifySettings = field(default_factory=SimplifySettings)
    tpsr: TpsrSettings = field(default_factory=TpsrSettings)
    answer: AnswerSettings = field(default_factory=AnswerSettings)
