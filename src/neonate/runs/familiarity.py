"""Whether an image is like those that a model was trained on.

An image is described by the mean and the log spread of some early feature maps. Unlike the last
features, these are much the same for a training image and for a new one of its kind. Its
strangeness is its squared Mahalanobis distance from the training images' descriptions (Lee et al.
2018), scaled so that 3% of those, each left out of the fit, are over 1.
"""

import torch
from torch import Tensor, nn

MOST_IMAGES = 1000  # That a fit needs.
_RIDGE, _FOLDS, _FAMILIAR_SHARE = 0.05, 10, 0.97


class Familiarity(nn.Module):
    centre: Tensor
    whitening: Tensor

    def __init__(self, centre: Tensor, whitening: Tensor) -> None:
        super().__init__()
        self.register_buffer("centre", centre)
        self.register_buffer("whitening", whitening)

    @classmethod
    def fit(cls, descriptions: Tensor, families: Tensor) -> Familiarity:
        """Images with one number in `families` are copies or a group, and are left out together."""
        folds = (families if families.max() > 0 else torch.arange(len(families))) % _FOLDS
        rows = descriptions.double()
        left_out = torch.cat(
            [_gaussian(rows[folds != fold])(rows[folds == fold]) for fold in folds.unique()]
        )
        whole = _gaussian(rows)
        whole.whitening /= left_out.quantile(_FAMILIAR_SHARE).clamp(min=1).sqrt()
        return whole.float()

    def forward(self, descriptions: Tensor) -> Tensor:
        """Each image's strangeness. Up to 1 it is familiar."""
        with torch.autocast(descriptions.device.type, enabled=False):
            return ((descriptions - self.centre) @ self.whitening).square().sum(1)


def _gaussian(rows: Tensor) -> Familiarity:
    centre, scale = rows.mean(0), rows.std(0, correction=0) + 1e-3
    plain = (rows - centre) / scale
    correlations = plain.T @ plain / len(rows) + _RIDGE * torch.eye(len(centre))
    return Familiarity(centre, torch.linalg.cholesky(correlations).inverse().T / scale[:, None])
