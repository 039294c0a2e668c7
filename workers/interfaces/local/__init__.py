"""`hotwash up` and `start`: the whole service as supervised processes on one machine."""
