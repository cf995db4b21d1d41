"""A person's review of labelled recordings. Start at ``review.Review``, and at ``records``.

An edit (``edits``) is a change to the immutable ``State``, appended to the ``journal``. A refit
(``Review.refit``) turns the state into ``training_data``, trains and predicts (``refitting``), and
puts the predictions back into the state as ``guesses``.
"""
