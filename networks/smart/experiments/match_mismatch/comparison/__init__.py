"""The comparison of SMART's rate form with its spikes."""
