"""This module says which rows tune the rules, and which judge them."""

from dataclasses import dataclass

from stakes.core import terms
from stakes.core.results import Basis
from stakes.core.terms import Term
from stakes.io.cases.layout import FOLDS, PART, TEST, TRAIN

# A set of rows, as the parts that hold them. A part is a fold, or one side of a split.
Parts = tuple[int, ...]


@dataclass(frozen=True)
class Splits:
    """This divides the parts of the rows, which are folds or the sides of a split, between tuning and judging.

    Each of `fits` lists the parts that a rule is tuned on; the last gives the final rule. `judge[part]` is the fit
    whose rule decides that part's rows when they are judged.
    """

    basis: Basis
    judged: Parts
    fits: tuple[Parts, ...]
    judge: tuple[int, ...]
    own_batch: bool = False  # the judged rows came as a file of their own, and so have a whole capacity

    @property
    def parts(self) -> Parts:
        """All the parts, which together hold every row."""
        return tuple(range(len(self.judge)))

    @property
    def tuning(self) -> Parts:
        """The parts whose rows tune the final rule."""
        return self.fits[-1]

    def among(self, parts: Parts) -> Term | None:
        """Return the term for whether a row is in one of these parts, or None if every row is."""
        return None if parts == self.parts else terms.fold("or", [PART.equals(part) for part in parts])

    def side_holding(self, part: int) -> Parts:
        """Return the side of the split that includes this part of the rows: the judged parts, or the tuning ones."""
        return self.judged if part in self.judged else self.tuning

    @classmethod
    def held_out(cls, own_batch: bool) -> "Splits":
        """Return the split that tunes on the training rows and judges on the test rows.

        `own_batch` says that the test rows came as a file of their own, and so have a whole capacity.
        """
        return cls("held-out", (TEST,), ((TRAIN,),), (0, 0), own_batch)

    @classmethod
    def in_sample(cls, parts: int) -> "Splits":
        """Return the split that tunes and judges on all the rows, which are stored in so many parts."""
        everything = tuple(range(parts))
        return cls("in-sample", everything, (everything,), (0,) * parts)

    @classmethod
    def cross_validated(cls) -> "Splits":
        """Return the split that judges each fold by a rule tuned on the others, and tunes the final rule on all."""
        folds = tuple(range(FOLDS))
        rests = (tuple(other for other in folds if other != fold) for fold in folds)
        return cls("cross-validated", folds, (*rests, folds), folds)
