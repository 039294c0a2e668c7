"""What work costs with a history of N and of 10 N, on both databases. Exits 1 where it grows faster than it needs to.

To add a row, write a function under `@row` (see `rows.py`) in any module of this package.
"""
