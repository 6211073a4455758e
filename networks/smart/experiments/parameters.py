"""Parameters that several experiments share."""

from networks.smart.parameters import PlasticCircuit, SheetCircuit
from spiking.parameters import chosen
from spiking.signals import Window

LEARNING_EXPERIMENTS = ("smart.learning", "smart.search", "smart.stability")
"""Those whose weights another can start from."""


class ExpectationParameters(SheetCircuit):
    """An image is shown to a network that is made to expect the horizontal bar."""

    duration: float = chosen(1.5, "s", "How long the image is shown.", within=(0.01, 120))
    rest: float = chosen(50, "ms", "Time with no stimulus, before the expectation.", within=(1, 10_000))
    lead: float = chosen(30, "ms", "Time by which the expectation precedes the image.", within=(0, 10_000))
    settle: float = chosen(
        100, "ms", "Time after image onset that measures skip; at most half the duration.", within=(0, 10_000)
    )
    contrast: float = chosen(
        1, "", "Brightness of a lit pixel, relative to the published bar.", within=(0, 2)
    )
    overlap: int = chosen(
        1, "", "Pixels that the mismatching image shares with the expected bar.", within=(0, 5)
    )

    @property
    def simulated_duration(self) -> float:
        """Seconds of each condition."""
        return self.si("rest") + self.si("lead") + self.duration

    @property
    def measured_window(self) -> Window:
        """The part of the image's epoch that the measures use."""
        return min(self.si("settle"), self.duration / 2), self.duration


class SequenceParameters(PlasticCircuit):
    """Images follow each other without a pause, while the network learns."""

    duration: float = chosen(1.5, "s", "How long each image is shown the first time.", within=(0.1, 60))
    recall: float = chosen(0.8, "s", "How long each later presentation lasts.", within=(0.1, 60))
