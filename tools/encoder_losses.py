"""What the encoder is trained for."""

import torch
from torch import Tensor
from torch.nn import functional

from edgeiris.recognition.crop import ENCODER_SIZE
from edgeiris.recognition.template import DESCRIPTOR_LENGTH
from tools.encoder_data import RINGS, SPOKES
from tools.training import Losses

PIXEL = 2 / ENCODER_SIZE
MARGIN = 7.0  # between a genuine pair and the strangers, in their standard deviations
_TWIN_SHARE = 0.035
_VARIANCE_FLOOR = 0.5  # so that short descriptors mean little evidence
_ALIGNED = 0.93  # cosine of the largest turn that the matcher searches
_CELL_EXAMPLES = 4
_SHARPNESS = 14.0  # logits for a perfect agreement
_SAME_TISSUE_PX = 7.0


def encoder_losses(grids: Tensor, visible: Tensor, points: Tensor, phase: int, cell_weight: float) -> Losses:
    """`grids` is (examples, 2 irises, 2 views, channels, 32, 32); the labels have no axis for the iris."""
    visible, points = (torch.stack([label, label], dim=1) for label in (visible, points))
    cells = read_cells(grids.flatten(0, 2), points.flatten(0, 2))
    losses = {
        "pairs": _pair_loss(cells, points.flatten(0, 2)),
        "visible": 2 * functional.binary_cross_entropy_with_logits(grids[:, :, :, -1], visible),
    }
    if cell_weight:  # Single cells teach quickly, but favour coarse features that their neighbours repeat.
        shown = functional.grid_sample(visible.flatten(0, 2)[:, None], points.flatten(0, 2), align_corners=False)
        index = torch.arange(RINGS * SPOKES, device=grids.device)
        third = index[(index + index // SPOKES + phase) % 3 == 0]
        parts = (part.reshape(*grids.shape[:3], RINGS * SPOKES, -1) for part in (cells, points, shown))
        losses["cells"] = cell_weight * _cell_loss(*(part[:_CELL_EXAMPLES, :, :, third].squeeze(-1) for part in parts))
    return losses


def read_cells(grids: Tensor, points: Tensor) -> Tensor:
    """(crops, rings, spokes, values). A length is a reliability: the loss shortens descriptors that mislead."""
    sampled = functional.grid_sample(grids, points, align_corners=False).permute(0, 2, 3, 1)
    raw, shown = sampled[..., :-1], sampled[..., -1:].sigmoid()
    return raw * (shown * (1 + raw.square().sum(dim=-1, keepdim=True)).rsqrt())


def _at_every_turn(spokes: Tensor) -> Tensor:
    """(crops, spokes, values) to the inner products of all pairs: (turns, crops, crops)."""
    spectrum = torch.fft.rfft(spokes, dim=1).transpose(0, 1).contiguous()
    products: Tensor = torch.fft.irfft(spectrum @ spectrum.conj().transpose(1, 2), dim=0)
    return products


def pair_scores(cells: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """As the matcher scores all pairs at every turn, and whether it would search that turn."""
    by_spoke = cells.transpose(1, 2)
    variance = _at_every_turn(by_spoke.square().sum(dim=-1)).clamp(min=0) / DESCRIPTOR_LENGTH
    scores = _at_every_turn(by_spoke.flatten(2)) * (variance + _VARIANCE_FLOOR).rsqrt()
    # Strangers agree by chance far more when both lie the same way up in their crops.
    directions = functional.normalize((points - points.mean(dim=(1, 2), keepdim=True)).mean(dim=1), dim=-1)
    return scores, _at_every_turn(directions) > _ALIGNED * len(scores)


def separation(genuine: Tensor, strangers: Tensor, twins: Tensor | None = None) -> Tensor:
    """Each genuine score, in the strangers' standard deviations."""
    # The fourth moment gives a variance that heeds the tail.
    variance = (strangers.pow(4).mean() / 3 + 1e-6).sqrt()
    if twins is not None:
        variance = torch.lerp(variance, twins.square().mean(), _TWIN_SHARE)
    return genuine / variance.sqrt()


def _pair_loss(cells: Tensor, points: Tensor) -> Tensor:
    """Two views of an iris must stand well clear of strangers and twins."""
    scores, searched = pair_scores(cells, points)
    crop = torch.arange(len(cells), device=cells.device)  # Bit 0 is the view, and bit 1 the twin.
    unturned = scores[0]
    twins = torch.cat([unturned[crop, crop ^ 2], unturned[crop, crop ^ 3]])
    strangers = scores[searched & (crop[:, None] // 4 != crop // 4)]
    return functional.softplus(MARGIN - separation(unturned[crop, crop ^ 1], strangers, twins)).mean()


def _cell_loss(cells: Tensor, places: Tensor, shown: Tensor) -> Tensor:
    """Each cell must pick out the same tissue in the other view."""
    count = cells.shape[3]
    anchors, partner, twin = _SHARPNESS * cells, cells.flip(2), cells.flip(1)
    itself = torch.eye(count, dtype=torch.bool, device=cells.device)
    too_near = (torch.cdist(places, places) < _SAME_TISSUE_PX * PIXEL) & ~itself
    elsewhere = (anchors @ partner.transpose(-1, -2)).masked_fill(too_near, -30)
    in_twin = anchors @ twin.transpose(-1, -2)
    strangers = torch.einsum("aivcd,bcd->aivcb", anchors, cells.flatten(0, 2))
    example = torch.arange(len(cells), device=cells.device)
    related = example[:, None] == example.repeat_interleave(4)
    strangers = strangers.masked_fill(related[:, None, None, None], -30)
    # The twin's cell at the same place shares every lash and glint, so it counts many times.
    same_place = (anchors * twin).sum(dim=-1, keepdim=True) + 3
    total = torch.cat([elsewhere, in_twin, strangers, same_place], dim=-1).logsumexp(dim=-1)
    weight = shown * shown.flip(2)
    return ((total - (anchors * partner).sum(dim=-1)) * weight).sum() / weight.sum()
