"""Holding each class's share of the guesses steady. Left alone, a class swallows its neighbours."""

from torch import Tensor

_TEMPERATURE = 0.25  # Low, so that the shares are nearly those of the likeliest classes.
# Of the ratio between a class's share of the first guesses and of the labels:
_CHANCE_RATIO, _MOST_RATIO = 1.16, 2


def shares_to_hold(first_scores: Tensor, labels: Tensor) -> Tensor:
    """The first guesses' shares, drawn toward the labels' as far as chance could have moved them.

    It is empty for a pool unlike the labels, whose rare classes' first guesses are mostly wrong.
    """
    labelled = labels.bincount(minlength=first_scores.shape[1]) / len(labels)
    ratios = _shares(first_scores) / labelled
    if not ((ratios > 1 / _MOST_RATIO) & (ratios < _MOST_RATIO)).all():
        return labelled[:0]
    shares = labelled * ratios / ratios.clamp(1 / _CHANCE_RATIO, _CHANCE_RATIO)
    return shares / shares.sum()


def with_shares(scores: Tensor, shares: Tensor) -> Tensor:
    """The scores, with the offset for each class that gives it this share."""
    for _ in range(30 if len(shares) else 0):
        scores = scores + _TEMPERATURE * (shares / _shares(scores)).log().clamp(-1, 1)
    return scores


def _shares(scores: Tensor) -> Tensor:
    return (scores / _TEMPERATURE).softmax(1).mean(0)
