"""A Python module with a differentiable `torch.nn.Module`."""

from collections.abc import Mapping

from udsr_cli.export.constants import Named
from udsr_cli.export.python import call_on_columns, module_head
from udsr_cli.expression.formula import Formula


def source(formula: Formula, variables: Mapping[str, str], target: str, named: Named) -> str:
    return module_head(formula, variables, target, named, "torch") + (
        "def predict(X):\n"
        '    """X has the columns in the order of INPUTS. The result is in float64."""\n'
        "    X = torch.as_tensor(X, dtype=torch.float64)\n"
        f"    return X.new_zeros(len(X)) + {call_on_columns(formula, len(variables))}\n\n\n"
        "class Model(torch.nn.Module):\n"
        "    def forward(self, X):\n"
        "        return predict(X)"
    )
