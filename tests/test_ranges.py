"""Settings that declare their valid values."""

import math

import pytest

from udsr_cli.errors import UsageError
from udsr_cli.pretrain.settings import PretrainSettings, RlSettings
from udsr_cli.proposers.dsr_gp.settings import GpSettings


@pytest.mark.parametrize(
    ("schema", "values", "message"),
    [
        (RlSettings, {"samples": 1}, "controller.rl.samples must be from 2 to 100000, not 1"),
        (GpSettings, {"mutation": math.nan}, "gp.mutation must be from 0 to 1, not nan"),
        (GpSettings, {"engine": "x"}, "gp.engine must be one of native, deap, not 'x'"),
        (PretrainSettings, {"threads": 0}, "^threads must be from 1"),
    ],
)
def test_a_bad_value_is_named_by_its_whole_key(schema, values, message):
    with pytest.raises(UsageError, match=message):
        schema(**values)
