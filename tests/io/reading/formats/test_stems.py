"""The quick test for words of totals may say yes too often, but never no wrongly."""

import pytest

from stakes.io.reading.formats.text_tables import _has_stem_of_totals


@pytest.mark.parametrize("word", ["Total", "SUBTOTAL", "Sum", "Totaal", "Gesamt", "Ergebnis", "Итого", "合計"])
@pytest.mark.parametrize("before", ["1,a\n", "1,ab\n"])
@pytest.mark.parametrize("after", ["", "\n", ",7\n"])
def test_a_word_is_found_at_any_offset(word, before, after):
    assert _has_stem_of_totals(f"{before}{word}{after}".encode(), ",")


def test_its_letters_alone_are_not_the_word():
    assert not _has_stem_of_totals(b"1,Taylor Scott Ltd\n0,consumer\n", ",")
