"""Which pre-trained weights the controller starts from."""

from dataclasses import dataclass


@dataclass
class LsptSettings:
    enabled: bool = True
