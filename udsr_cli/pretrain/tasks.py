"""The task that a config names."""

from udsr_cli.pretrain.settings import PretrainSettings
from udsr_cli.pretrain.task import Task


def make_task(settings: PretrainSettings) -> Task:
    if settings.model == "transformer":
        from udsr_cli.pretrain.transformer.task import TransformerTask

        return TransformerTask(settings.transformer)
    from udsr_cli.pretrain.controller_task import ControllerTask

    return ControllerTask(settings.controller, settings.objective)
