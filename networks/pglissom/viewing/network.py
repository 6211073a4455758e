"""The trained network, with learning off."""

from functools import partial

from networks.pglissom.network import GMAP_EXCITATION, create_network
from networks.pglissom.parameters import CellParameters
from networks.pglissom.viewing.parameters import TrainedNetworkParameters, ViewingParameters
from networks.pglissom.wiring import LAYERS, Weights, deserialize_weights, get_sides
from spiking.job import Job
from spiking.network import Network
from spiking.registry import find_experiment


def build_network[P: ViewingParameters](job: Job[P]) -> Network:
    """Return the trained network, with the job's own cell parameters."""
    return build_trained_network(job, job.parameters)


def build_trained_network[P: TrainedNetworkParameters](job: Job[P], cells: CellParameters) -> Network:
    """Return the network from ``--from``, or one that is trained when its weights are first needed."""
    parameters = job.parameters
    if job.start:
        sides = get_sides(deserialize_weights(job.start))
    else:
        training = find_experiment("pglissom.train").parameters.resolve(parameters.get_training_overrides())
        sides = {layer: training.get_value(f"{layer}_side") for layer in LAYERS}
    network = create_network(
        job, sides, cells.get_layer_settings(), partial(load_trained_weights, job), step=cells.si("step")
    )
    if parameters.shuffle == "none":
        return network
    return network.shuffle_projection(
        GMAP_EXCITATION, seed=job.stream("shuffle"), keep_distance=parameters.shuffle == "equal-distance"
    )


def load_trained_weights[P: TrainedNetworkParameters](job: Job[P]) -> Weights:
    """Return the weights from ``--from``, or those of a cached training in the job's form and at its seed."""
    overrides = job.parameters.get_training_overrides()
    if job.form == "rate":
        overrides["rate_model"] = job.parameters.rate_model
    return deserialize_weights(job.trained("pglissom.train", **overrides))
