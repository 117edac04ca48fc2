"""Shapley values from their definition, by evaluating every coalition."""

from math import comb

import numpy as np


def from_payoffs(payoffs):
    """Takes a payoff for each coalition, at the place whose bits are its players."""
    players = len(payoffs).bit_length() - 1
    coalitions = np.arange(len(payoffs))
    values = []
    for player in range(players):
        without = coalitions[coalitions >> player & 1 == 0]
        weights = [1 / (players * comb(players - 1, int(c).bit_count())) for c in without]
        values.append(np.tensordot(weights, payoffs[without | 1 << player] - payoffs[without], 1))
    return np.array(values)


def mean_payoffs(function, row, background, masks):
    """For each mask of the columns that the row gives, the mean over the background."""
    mixed = np.where(masks[:, None, :], row, background)
    values = np.asarray(function(mixed.reshape(-1, len(row))))
    return values.reshape(len(masks), len(background), *values.shape[1:]).mean(axis=1)


def subsets(players):
    return (np.arange(2**players)[:, None] >> np.arange(players) & 1).astype(bool)


def shapley_values(function, rows, background):
    masks = subsets(rows.shape[1])
    return np.array([from_payoffs(mean_payoffs(function, row, background, masks)) for row in rows])
