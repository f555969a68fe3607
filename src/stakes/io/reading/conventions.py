"""Choices that hold for a whole column, such as its decimal mark, made while the column streams past."""

from stakes.core.errors import StakesError


class ReadAgain(Exception):
    """Rows already handed out were read in a way that later rows disprove."""


class Convention:
    """One of two readings. Some cells prove one of them; others are doubtful, with a different value under each."""

    def __init__(self, subject: str, stated: str | None, what: str) -> None:
        self.subject = subject
        self.stated = stated
        self.proofs: dict[str, str] = {}
        self.doubt: str | None = None
        self._what = what
        self._assumed: str | None = None

    @property
    def known(self) -> str | None:
        return self.stated or next(iter(self.proofs), None)

    def prove(self, reading: str, cell: str) -> None:
        self.proofs.setdefault(reading, cell)
        if len(self.proofs) > 1:
            raise StakesError(f"{self.subject} mixes {self._what}: {' and '.join(self.proofs.values())}.")

    def choose(self, meanwhile: str) -> str:
        """The reading to use now. Raises ReadAgain if doubtful cells have been read the other way."""
        reading = self.known or meanwhile
        if self.doubt:
            assumed, self._assumed = self._assumed, reading
            if assumed not in (None, reading):
                raise ReadAgain
        return reading
