"""SMART's experiments, with the parameters and protocols that several of them share."""
