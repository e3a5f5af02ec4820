"""The settings of interval bound propagation, whose schedule is unlike any other method's."""

from textward.training.method_settings import RampedSettings


class IbpSettings(RampedSettings):
    pass
