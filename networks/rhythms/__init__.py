"""Networks whose rhythm, mean rate or rate equations are known: ground truth for analysis and comparison."""

from spiking.experiment import define_model

MODEL = define_model(
    __name__,
    ("qif", "ping", "wang_buzsaki", "brunel"),
    title="Reference rhythms",
    citation="Montbrió, Pazó and Roxin (2015), Physical Review X 5, 021028",
)
