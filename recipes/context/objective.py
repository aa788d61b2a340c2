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
from recipes.context.augmentation import NAMED, OTHERS, Batch, recolored, relit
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
from recipes.context.patches import paste_patches, plain_colors


class Kind(NamedTuple):
    """How one kind of picture takes part."""

    pictures: int  # in a batch
    term: float  # the weight of a pixel's term
    accepted: float  # and of its accepted terms
    restraint: float  # the weight against a correction that the simulated light did not call for
    cast: float  # the chance of a strong cast
    recolor: float = 0  # the chance of other colours
    patches: float = 0  # the chance of pasted patches


KINDS = {
    "road": Kind(6, 0.5, 1.8, 0.1, 0.1),
    "pointed": Kind(4, 0.3, 1.0, 0.1, 0.1),
    "boxed": Kind(2, 0.25, 0.5, 0.1, 0.06),
    "everyday": Kind(7, 0.3, 2.6, 1.2, 0.05, 0.45, 0.2),
    "ebay": Kind(6, 2.8, 0, 0.15, 0.08, 0.3, 0.5),
    "car": Kind(2, 0.9, 0, 0.15, 0.08, 0, 0.5),
    "unlabeled": Kind(1, 0.1, 0, 0.1, 0.12),
    "product": Kind(3, 1.0, 0, 0.15, 0.08, 0, 0.6),  # must be the last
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


def _graphics() -> Tensor:
    drawn = graphic_thumbnails()
    drawn = drawn[torch.randint(len(drawn), (_GRAPHICS,))].float()
    return (drawn.mT if torch.rand(()) < 0.3 else drawn)[:, torch.randperm(3)]


class Objective:
    """The loss of a batch whose pictures come in the order and numbers of `KINDS`."""

    def __init__(self, lexicon: Lexicon, network: ContextNetwork, teacher: ContextNetwork) -> None:
        self._scorer, self._network, self._teacher = Scorer(lexicon), network, teacher
        self._plain = plain_colors(self._scorer)
        names = [name for name, kind in KINDS.items() for _ in range(kind.pictures)]
        self._is = {name: torch.tensor([own == name for own in names]) for name in KINDS}
        settings = torch.tensor([KINDS[name] for name in names]).T
        self._restraint, self._cast, self._recolor, self._patches = settings[3:]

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

    def _keeping(self, batch: Batch, colors: Tensor, named: Tensor, patched: Tensor) -> Tensor:
        """Pixels in no region, vivid ones, patches and small things keep their own name."""
        alone = self._scorer(colors)
        behind = alone.amax(1, True) - alone
        kept, plausible = _cost(named, behind < 1), _cost(named, behind < 1.5)[:, :OTHERS]
        vivid = opponent(colors[..., :OTHERS])[:, 1:].norm(dim=1) > 28
        daylit = self._is["everyday"] | self._is["ebay"] | self._is["product"]
        return (
            0.35 * _mean(plausible, batch.outside & daylit[:, None])
            + 0.2 * _mean(kept[:, :OTHERS], batch.outside & vivid)
            + 0.25 * _mean(kept[:, OTHERS:-_PASTED].mean(1), patched)
            + 0.15 * kept[:, -_PASTED:].mean()
        )

    def __call__(self, batch: Batch, progress: float) -> Tensor:
        count, scorer = len(batch.samples), self._scorer
        self._recolor_some(batch)
        self._name_unlabeled(batch, progress)
        pasted = self._plain[:, torch.randint(self._plain.shape[1], (count, _PASTED))]
        patched = torch.rand(count) < self._patches
        patches = paste_patches(batch, patched, self._plain, scorer)
        clean = torch.cat([batch.colors, patches.colors, pasted.transpose(0, 1)], 2)
        places = torch.cat([batch.places, patches.places, torch.rand(count, 2, _PASTED)], 2)
        both, gains = relit(torch.cat([batch.samples.flatten(2), clean], 2), self._cast)
        colors = both[..., SAMPLES**2 :]
        again = batch.samples[torch.randint(count - KINDS["product"].pictures, (_CASTS,))].flatten(
            2
        )
        cast, cast_gains = relit(again, torch.ones(_CASTS))
        samples = torch.cat([_square(both), _square(cast), _graphics()])
        analysis = analyze(self._network, scorer, samples, count)
        named = name_pixels(analysis, scorer, colors, places, 4 - 2.5 * progress)

        loss = self._keeping(batch, clean[..., NAMED:], named[..., NAMED:], patched)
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
        # A staged product is half drawn, so it counts as neither.
        counted = functional.pad(1 - self._is["product"].float(), (0, _CASTS + _GRAPHICS), value=1)
        return loss + 0.2 * functional.binary_cross_entropy_with_logits(
            4 * analysis.graphic, is_graphic, counted, pos_weight=torch.tensor(3.0)
        )
