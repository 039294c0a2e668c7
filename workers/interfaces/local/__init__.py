"""`hotwash up`: the whole service as supervised processes on one machine."""
