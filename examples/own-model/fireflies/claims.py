from spiking.claims import Check, Claim, Setup, above, below

COUPLED = Setup("fireflies.flash")

CLAIMS = [
    Claim(
        id="fireflies.synchrony",
        statement="From random starts, pulse-coupled oscillators come to fire together.",
        source="Mirollo and Strogatz 1990",
        checks=[Check("Golomb's chi", COUPLED, "synchrony", above(0.9))],
        control=Check("Golomb's chi without coupling", COUPLED.but(coupling=0), "synchrony", below(0.5)),
        kind="predicted",
    )
]
