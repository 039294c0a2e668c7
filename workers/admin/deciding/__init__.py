"""An operator's decisions: what waits for one, the state that it is made on, and all that it changes."""
