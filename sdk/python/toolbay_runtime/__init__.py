"""What lets ordinary Python run in a component, which has no sockets, threads or files of its own.

A component is a snapshot of the interpreter, taken once `plugin.py` has been imported.
"""
