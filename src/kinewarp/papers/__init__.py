"""The published methods, and their reproductions.

Suryanto, Xue and Fukui (2016): ``sampling`` and ``subspace_method`` (RTW), ``neighbour_methods``
(GDA and the DTW baseline) and ``comparison``, with ``classifiers`` as their estimators.
Jardim, Nunes and Dias (2016): ``joint_speed`` (cutting) and ``grouping``.
``reproductions`` runs both papers' experiments on the files that ``datasets`` reads.
"""
