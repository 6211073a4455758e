"""The parameters of ``gridplacemap.learn``."""

from networks.gridplacemap.mean_field import estimate_spike_bytes
from networks.gridplacemap.parameters import HierarchyParameters
from networks.gridplacemap.populations import MAX_INITIAL_WEIGHTS, PHASE_COUNT
from spiking.parameters import chosen


class LearnParameters(HierarchyParameters):
    bundles = {("size", "quick"): {"trials": 6, "learning_rate": "0.005 Hz", "shunting_speedup": 2}}  # noqa: RUF012

    trials: int = chosen(30, "", "Runs along the path; 30 at full size.", within=(1, 1000))

    def result_bytes(self) -> float:
        """With little inhibition, the maps fire far above 10 Hz."""
        initial_weight_sum = MAX_INITIAL_WEIGHTS["entorhinal"] / 2 * PHASE_COUNT * 180 / self.direction_step
        return max(super().result_bytes(), estimate_spike_bytes(self, initial_weight_sum, self.duration, 2))
