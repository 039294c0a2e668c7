"""The hook for coding agents. It runs before every command, so it imports only the standard library.

What one host sends and stores is read in that host's folder. The modules here know turns, sessions and the service.
"""
