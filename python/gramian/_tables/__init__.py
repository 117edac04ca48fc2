"""Fits and predicts data frames, with the code of the ``gramian`` program."""
