"""The settings that proposers read. Those of a single proposer are defined in its folder."""

from dataclasses import dataclass, field

from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.networks.settings import LsptSettings
from udsr_cli.proposers.closed_forms.settings import ClosedFormSettings
from udsr_cli.proposers.decoding.settings import TpsrSettings
from udsr_cli.proposers.dsr_gp.settings import ConstantSettings, DsrSettings, GpSettings
from udsr_cli.proposers.simplify.settings import SimplifySettings
from udsr_cli.ranges import Checked, between
from udsr_cli.selection.settings import AnswerSettings


@dataclass
class LinearSettings(Checked, prefix="lm."):
    # The LINEAR token, the closed forms, peeling and swapping.
    enabled: bool = True
    # The highest degree of LINEAR's monomials.
    degree: int = between(1, 12, default=3)
    # The most terms that LINEAR keeps, and that the lattice search looks for.
    max_terms: int = between(1, 50, default=10)
    # Drop terms by their significance. Otherwise a coefficient under 1e-6 counts as zero.
    scale_free: bool = True
    # Also solve for long formulas that hold functions of sums.
    peeling: bool = True
    # Also solve for each input as if it were the target, and turn the formula round.
    swapping: bool = True
    forms: ClosedFormSettings = field(default_factory=ClosedFormSettings)


@dataclass
class SearchSettings:
    grammar: GrammarSettings = field(default_factory=GrammarSettings)
    dsr: DsrSettings = field(default_factory=DsrSettings)
    gp: GpSettings = field(default_factory=GpSettings)
    constants: ConstantSettings = field(default_factory=ConstantSettings)
    lm: LinearSettings = field(default_factory=LinearSettings)
    lspt: LsptSettings = field(default_factory=LsptSettings)


@dataclass
class ProposerSettings(SearchSettings):
    # Standard models as candidates: on, off, or the path of a YAML file that adds to them.
    catalogue: str = "on"
    aif: SimplifySettings = field(default_factory=SimplifySettings)
    tpsr: TpsrSettings = field(default_factory=TpsrSettings)
    answer: AnswerSettings = field(default_factory=AnswerSettings)
