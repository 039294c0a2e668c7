"""`hotwash lessons import` and `hotwash lessons export`."""
