"""Event-related analysis: trials, the PSTH, time-frequency maps and contrasts between conditions."""
