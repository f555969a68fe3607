import copy
import pickle
from dataclasses import FrozenInstanceError, dataclass, field, replace

import pytest

from stakes.core.records import record


def declared(decorator):
    @decorator
    class Claim:
        amount: int
        region: str = "north"
        note: str = field(default="", compare=False, repr=False)

    return Claim


@record
class Claim:
    amount: int


@pytest.mark.parametrize("decorator", [record, dataclass(frozen=True)])
def test_a_record_behaves_as_a_frozen_dataclass(decorator):
    kind = declared(decorator)
    claim = kind(3, note="late")
    assert claim == kind(3) != kind(3, "south")
    assert claim != declared(decorator)(3)
    assert len({claim, kind(3), replace(claim, amount=4)}) == 2
    assert repr(claim).endswith("Claim(amount=3, region='north')")
    for name in ("amount", "region", "unknown"):
        with pytest.raises(FrozenInstanceError):
            setattr(claim, name, 1)
    with pytest.raises(FrozenInstanceError):
        del claim.amount


def test_a_record_can_be_pickled_and_copied():
    assert pickle.loads(pickle.dumps(Claim(3))) == copy.deepcopy(Claim(3)) == Claim(3)


def test_a_subclass_compares_and_shows_its_own_fields_too():
    @record
    class Dated(Claim):
        day: int

    assert Dated(3, 1) != Dated(3, 2)
    assert repr(Dated(3, 1)).endswith("Dated(amount=3, day=1)")
