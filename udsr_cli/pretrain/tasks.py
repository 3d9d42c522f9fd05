"""The task that a config names."""

from udsr_cli.pretrain.settings import PretrainSettings
from udsr_cli.pretrain.task import Task


def make_task(settings: PretrainSettings) -> Task:
    from udsr_cli.pretrain.controller_task import ControllerTask

    return ControllerTask(settings.controller, settings.objective)
