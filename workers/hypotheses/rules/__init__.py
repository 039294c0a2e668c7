"""The pure rules for hypotheses: stages, scores, tallies, calibration and wording."""
