"""From named columns to motion, in the same way for files, data frames and standard input.

Start at ``schema.motion_of``. It takes a ``columns.Table`` whose columns have their roles, from
their names (``core/roles.py``) and their values (``content``).
"""
