"""What the context network is trained to do, through a lexicon that stays fixed.

A pixel costs 1 - p^q (generalised cross-entropy: Zhang and Sabuncu, 2018), where p is the
probability of its term, or of its accepted terms. On unlabelled frames the names come from a
running average of the network, which sees the frame unaltered (mean teacher: Tarvainen and
Valpola, 2017).
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from huelex import Lexicon
from recipes.context.augmentation import NAMED, Batch, recolored, relit
from recipes.context.data import graphic_thumbnails
from recipes.context.model import (
    SAMPLES,
    ContextNetwork,
    Scorer,
    analyze,
    name_pixels,
    node_colors,
    opponent,
)


class Kind(NamedTuple):
    """How one kind of picture takes part."""

    pictures: int  # in a batch
    term: float  # the weight of a pixel's term
    accepted: float  # and of its accepted terms
    restraint: float  # the weight against a correction that the simulated light did not call for
    cast: float  # the chance of a strong cast
    recolor: float = 0  # the chance of other colours


KINDS = {
    "road": Kind(7, 0.4, 1.3, 0.1, 0.1),
    "boxed": Kind(3, 0.2, 0.5, 0.1, 0.06),
    "everyday": Kind(7, 0.2, 2.0, 1.2, 0.05, 0.45),
    "ebay": Kind(6, 1.6, 0, 0.4, 0.08, 0.3),
    "car": Kind(2, 0.5, 0, 0.2, 0.08),
    "unlabeled": Kind(1, 0.1, 0, 0.1, 0.12),
}
# Further thumbnails in a batch, for the outputs that concern the whole picture.
_CASTS, _GRAPHICS = 3, 3
# Small things pasted into each picture, as single pixels.
_PASTED = 12
_TOLERANCE = 0.6


def _cost(probabilities: Tensor, accepted: Tensor) -> Tensor:
    return 1 - ((probabilities * accepted).sum(1) + 1e-5).pow(_TOLERANCE)


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def _square(samples: Tensor) -> Tensor:
    return torch.unflatten(samples[..., : SAMPLES**2], 2, (SAMPLES, SAMPLES))


def _plain_colors(scorer: Scorer) -> Tensor:
    """Return colours (3, N) whose name nobody doubts: vivid ones, whites and blacks."""
    colors = torch.rand(1, 3, 20_000) * 255
    first, second = scorer(colors)[0].topk(2, 0).values
    vivid = (colors[0].amax(0) - colors[0].amin(0) > 90) & (first - second > 1.5)
    count = int(vivid.sum()) // 8
    whites = 235 + 15 * torch.rand(count) + 5 * torch.rand(3, count)
    blacks = 15 * torch.rand(count // 2) + 4 * torch.rand(3, count // 2)
    return torch.cat([colors[0][:, vivid], whites, blacks], 1)


def _graphics() -> Tensor:
    drawn = graphic_thumbnails()
    drawn = drawn[torch.randint(len(drawn), (_GRAPHICS,))].float()
    return (drawn.mT if torch.rand(()) < 0.3 else drawn)[:, torch.randperm(3)]


class Objective:
    """The loss of a batch whose pictures come in the order and numbers of `KINDS`."""

    def __init__(self, lexicon: Lexicon, network: ContextNetwork, teacher: ContextNetwork) -> None:
        self._scorer, self._network, self._teacher = Scorer(lexicon), network, teacher
        self._plain = _plain_colors(self._scorer)
        names = [name for name, kind in KINDS.items() for _ in range(kind.pictures)]
        self._is = {name: torch.tensor([own == name for own in names]) for name in KINDS}
        settings = torch.tensor([KINDS[name] for name in names]).T
        self._restraint, self._cast, self._recolor = settings[3:]

    def _recolor_some(self, batch: Batch) -> None:
        """Give some pictures other colours, and each of their regions the name of its majority.

        There are few named pictures. These teach pooling, with no colours to learn by heart.
        """
        own = torch.rand(len(self._recolor)) < self._recolor
        if not own.any():
            return
        both = recolored(torch.cat([batch.samples[own].flatten(2), batch.colors[own]], 2))
        batch.samples[own], batch.colors[own] = _square(both), both[..., SAMPLES**2 :]
        colors, regions = batch.colors[own, :, :NAMED], batch.regions[own]
        # On a product, shade and gloss are paler than the surface, so vivid pixels count for more.
        chroma = opponent(colors)[:, 1:].norm(dim=1, keepdim=True)
        vividness = 1 + chroma / 10 * self._is["ebay"][own, None, None]
        votes = (2 * self._scorer(colors)).softmax(1) * vividness
        votes = votes @ (regions[:, None] == regions[..., None]).float()
        batch.terms[own] = votes.argmax(1)
        batch.accepted[own] = votes > 0.4 * votes.amax(1, True)

    @torch.no_grad()
    def _name_unlabeled(self, batch: Batch, progress: float) -> None:
        own = self._is["unlabeled"]
        analysis = analyze(self._teacher, self._scorer, batch.samples[own], int(own.sum()))
        pixels = batch.colors[own, :, :NAMED], batch.places[own, :, :NAMED]
        sure, batch.terms[own] = name_pixels(analysis, self._scorer, *pixels, 1).max(1)
        batch.weights[own] *= (sure > 0.7) * (progress > 0.25)

    def _keeping(self, batch: Batch, colors: Tensor, named: Tensor) -> Tensor:
        """Pixels in no region, vivid ones and small things keep a name that they have alone."""
        alone = self._scorer(colors)
        behind = alone.amax(1, True) - alone
        kept, plausible = _cost(named, behind < 1), _cost(named, behind < 1.5)[:, :-_PASTED]
        vivid = opponent(colors[..., :-_PASTED])[:, 1:].norm(dim=1) > 28
        daylit = self._is["everyday"] | self._is["ebay"]
        return (
            0.35 * _mean(plausible, batch.outside & daylit[:, None])
            + 0.15 * _mean(kept[:, :-_PASTED], batch.outside & vivid)
            + 0.15 * kept[:, -_PASTED:].mean()
        )

    def __call__(self, batch: Batch, progress: float) -> Tensor:
        count, scorer = len(batch.samples), self._scorer
        self._recolor_some(batch)
        self._name_unlabeled(batch, progress)
        pasted = self._plain[:, torch.randint(self._plain.shape[1], (count, _PASTED))]
        clean = torch.cat([batch.colors, pasted.transpose(0, 1)], 2)
        places = torch.cat([batch.places, torch.rand(count, 2, _PASTED)], 2)
        both, gains = relit(torch.cat([batch.samples.flatten(2), clean], 2), self._cast)
        colors = both[..., SAMPLES**2 :]
        again = batch.samples[torch.randint(count, (_CASTS,))].flatten(2)
        cast, cast_gains = relit(again, torch.ones(_CASTS))
        samples = torch.cat([_square(both), _square(cast), _graphics()])
        analysis = analyze(self._network, scorer, samples, count)
        named = name_pixels(analysis, scorer, colors, places, 4 - 2.5 * progress)

        loss = self._keeping(batch, clean[..., NAMED:], named[..., NAMED:])
        exact = functional.one_hot(batch.terms, named.shape[1]).mT
        by_term, by_set = (_cost(named[..., :NAMED], terms) for terms in (exact, batch.accepted))
        for name, kind in KINDS.items():
            costs = kind.term * by_term + kind.accepted * by_set
            loss += _mean(costs, batch.weights * self._is[name][:, None])

        # Where no name says otherwise, the correction only undoes the simulated light.
        change = functional.hardtanh(analysis.corrected, 0, 255) - node_colors(batch.samples)
        change = opponent(change) / torch.tensor([[40], [10], [10]])
        change = functional.smooth_l1_loss(change, 0 * change.detach(), reduction="none", beta=0.5)
        loss += (change.mean((1, 2)) * self._restraint).mean()
        loss += 0.02 * analysis.detail.square().mean()

        # An auxiliary task: one light for the whole picture, which undoes the simulated one.
        light = analysis.light[:-_GRAPHICS]
        lit = scorer(colors[..., :32] * light[:count, :, None].exp()).softmax(1)
        loss += 0.3 * _mean(_cost(lit, exact[..., :32]), batch.weights[:, :32].clamp(max=3))
        loss += 0.6 * functional.smooth_l1_loss(light, -torch.cat([gains, cast_gains]), beta=0.15)

        is_graphic = (torch.arange(len(samples)) >= count + _CASTS).float()
        return loss + 0.2 * functional.binary_cross_entropy_with_logits(
            4 * analysis.graphic, is_graphic, pos_weight=torch.tensor(3.0)
        )
