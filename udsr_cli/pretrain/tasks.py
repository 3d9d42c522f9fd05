"""The task that a config names."""

from udsr_cli.errors import UsageError
from udsr_cli.pretrain.settings import PretrainSettings
from udsr_cli.pretrain.task import Task


def make_task(settings: PretrainSettings) -> Task:
    raise UsageError(f"There is no task for model={settings.model}.")
