"""Delimited text and spreadsheets, and the dialects of the programs that write them.

A text file becomes a recording in four steps, which ``delimited.read_recordings`` calls in turn:
``numeric_block`` finds the rows of numbers, ``header`` names the columns, ``cells`` parses the rows
into a ``Table``, and ``shapes`` pivots that to a row a frame and applies ``core/table/schema.py``.
"""
