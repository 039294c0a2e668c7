"""Run reviews and the nightly full cycle, one step to a job."""
