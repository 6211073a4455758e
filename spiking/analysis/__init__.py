"""Measures of rhythm, synchrony, trials and spatial firing. Each module is imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spiking.analysis.agreement import Agreement, rate_agreement
    from spiking.analysis.dynamics import Dynamics, measure_dynamics
    from spiking.analysis.inputs import as_spikes, as_trace, population_rate
    from spiking.analysis.spatial.decoding import Decoding, cross_validate_decoding, decode_position
    from spiking.analysis.spatial.grids import Lattice, compute_autocorrelograms, fit_lattice
    from spiking.analysis.spatial.rate_maps import (
        Arena,
        compute_rate_maps,
        compute_spatial_information,
        compute_stability,
    )
    from spiking.analysis.spatial.scores import score_cells
    from spiking.analysis.spatial.theta import Theta, measure_theta_modulation
    from spiking.analysis.spatial.track_scores import score_track_cells
    from spiking.analysis.spatial.tracks import Track
    from spiking.analysis.spatial.trajectory import Trajectory, repair
    from spiking.analysis.spectral.fields import (
        Coherence,
        Granger,
        coherence,
        current_source_density,
        spectral_granger,
        spike_field_coherence,
    )
    from spiking.analysis.spectral.peaks import Peak
    from spiking.analysis.spectral.periodic import compute_periodic_power
    from spiking.analysis.spectral.phase import (
        Bursts,
        Coupling,
        Locking,
        compute_pairwise_phase_consistency,
        compute_phase_locking_value,
        find_bursts,
        phase_amplitude_coupling,
        phase_locking,
        population_locking,
    )
    from spiking.analysis.spectral.rhythm import Rhythm, find_rhythm
    from spiking.analysis.spectral.spectra import (
        BANDS,
        Spectrogram,
        Spectrum,
        band_power,
        multitaper,
        spectrogram,
        welch,
    )
    from spiking.analysis.statistics import Estimate
    from spiking.analysis.synchrony.correlogram import Correlogram, cross_correlogram
    from spiking.analysis.synchrony.measures import (
        golomb_chi,
        mean_correlation,
        multi_unit_activity,
        multi_unit_correlation,
        sttc,
    )
    from spiking.analysis.synchrony.pairs import correlation_matrix, correlogram_matrix, sttc_matrix
    from spiking.analysis.trials.clusters import ClusterTest, run_cluster_test
    from spiking.analysis.trials.cutting import TrialSet, cut_trials
    from spiking.analysis.trials.psth import TrialAverage, average_trials, compute_psth
    from spiking.analysis.trials.responses import TrialAnalysis, analyze_trials
    from spiking.analysis.trials.time_frequency import (
        CoherenceMap,
        TimeFrequency,
        TrialPower,
        compute_inter_trial_coherence,
        compute_time_frequency,
        compute_trial_coherence,
        compute_trial_power,
    )

__all__ = [
    "BANDS",
    "Agreement",
    "Arena",
    "Bursts",
    "ClusterTest",
    "Coherence",
    "CoherenceMap",
    "Correlogram",
    "Coupling",
    "Decoding",
    "Dynamics",
    "Estimate",
    "Granger",
    "Lattice",
    "Locking",
    "Peak",
    "Rhythm",
    "Spectrogram",
    "Spectrum",
    "Theta",
    "TimeFrequency",
    "Track",
    "Trajectory",
    "TrialAnalysis",
    "TrialAverage",
    "TrialPower",
    "TrialSet",
    "analyze_trials",
    "as_spikes",
    "as_trace",
    "average_trials",
    "band_power",
    "coherence",
    "compute_autocorrelograms",
    "compute_inter_trial_coherence",
    "compute_pairwise_phase_consistency",
    "compute_periodic_power",
    "compute_phase_locking_value",
    "compute_psth",
    "compute_rate_maps",
    "compute_spatial_information",
    "compute_stability",
    "compute_time_frequency",
    "compute_trial_coherence",
    "compute_trial_power",
    "correlation_matrix",
    "correlogram_matrix",
    "cross_correlogram",
    "cross_validate_decoding",
    "current_source_density",
    "cut_trials",
    "decode_position",
    "find_bursts",
    "find_rhythm",
    "fit_lattice",
    "golomb_chi",
    "mean_correlation",
    "measure_dynamics",
    "measure_theta_modulation",
    "multi_unit_activity",
    "multi_unit_correlation",
    "multitaper",
    "phase_amplitude_coupling",
    "phase_locking",
    "population_locking",
    "population_rate",
    "rate_agreement",
    "repair",
    "run_cluster_test",
    "score_cells",
    "score_track_cells",
    "spectral_granger",
    "spectrogram",
    "spike_field_coherence",
    "sttc",
    "sttc_matrix",
    "welch",
]

_EXPORTS_BY_MODULE = {
    "agreement": "Agreement rate_agreement",
    "dynamics": "Dynamics measure_dynamics",
    "inputs": "as_spikes as_trace population_rate",
    "spatial.decoding": "Decoding cross_validate_decoding decode_position",
    "spatial.grids": "Lattice compute_autocorrelograms fit_lattice",
    "spatial.rate_maps": "Arena compute_spatial_information compute_rate_maps compute_stability",
    "spatial.scores": "score_cells",
    "spatial.theta": "Theta measure_theta_modulation",
    "spatial.track_scores": "score_track_cells",
    "spatial.tracks": "Track",
    "spatial.trajectory": "Trajectory repair",
    "spectral.fields": "Coherence Granger coherence current_source_density spectral_granger "
    "spike_field_coherence",
    "spectral.phase": "Bursts Coupling Locking compute_pairwise_phase_consistency "
    "compute_phase_locking_value find_bursts phase_amplitude_coupling phase_locking population_locking",
    "spectral.peaks": "Peak",
    "spectral.periodic": "compute_periodic_power",
    "spectral.rhythm": "Rhythm find_rhythm",
    "spectral.spectra": "BANDS Spectrogram Spectrum band_power multitaper spectrogram welch",
    "statistics": "Estimate",
    "synchrony.correlogram": "Correlogram cross_correlogram",
    "synchrony.measures": "golomb_chi mean_correlation multi_unit_activity multi_unit_correlation sttc",
    "synchrony.pairs": "correlation_matrix correlogram_matrix sttc_matrix",
    "trials.clusters": "ClusterTest run_cluster_test",
    "trials.cutting": "TrialSet cut_trials",
    "trials.psth": "TrialAverage average_trials compute_psth",
    "trials.responses": "TrialAnalysis analyze_trials",
    "trials.time_frequency": "CoherenceMap TimeFrequency TrialPower compute_inter_trial_coherence "
    "compute_time_frequency compute_trial_coherence compute_trial_power",
}
_LAZY_EXPORTS = {name: module for module, names in _EXPORTS_BY_MODULE.items() for name in names.split()}

# A type checker that saw __getattr__ would accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY_EXPORTS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
