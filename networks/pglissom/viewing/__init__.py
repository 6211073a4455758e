"""What the experiments that present displays to a trained network share."""

from typing import Any

from spiking.experiment import deferred

EXPERIMENT_FIELDS: dict[str, Any] = {
    "read_input": deferred("networks.pglissom.viewing.reader:read_input"),
    "starts_from": ("pglissom.train",),
    "tables": deferred("networks.pglissom.viewing.tables:create_tables"),
}
