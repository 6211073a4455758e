"""What the four reference networks share: protocol, measures, report and comparison."""
