from types import SimpleNamespace

import openpyxl
import pytest

from stakes import Costs, evaluate
from stakes.io.reading.formats import decoding, frames
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.reading.reader import Reader


@pytest.fixture
def write(tmp_path):
    def write(content, name="cases.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


@pytest.fixture
def read():
    """Reads columns given as {name: kind} into plain lists, with labels spelled out."""

    def read(source, kinds=None, *, keep_all=False, most=None, **options):
        kinds = kinds or {"y": "label", "s": "number"}
        wanted = {name: Column(name, kind, f"--{kind}", most) for name, kind in kinds.items()}
        reader = Reader(source, wanted, ReadOptions(**options), keep_all=keep_all)
        batches = reader.run(list)
        values = {name: [value for batch in batches for value in batch.columns[name].tolist()] for name in wanted}
        for name, labels in reader.labels.items():
            values[name] = [labels[code] for code in values[name]]
        return SimpleNamespace(values=values, reader=reader, batches=batches)

    return read


@pytest.fixture
def small_chunks(monkeypatch):
    """Makes a few hundred rows stream as many chunks."""
    monkeypatch.setattr(decoding, "FIRST_BLOCK_BYTES", 256)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 512)
    monkeypatch.setattr(frames, "CHUNK_ROWS", 50)
    monkeypatch.setattr("stakes.io.reading.batches.FEWEST_ROWS", 60)
    monkeypatch.setattr("stakes.io.reading.values.repeats.MANY_ROWS", 1)
    monkeypatch.setattr("stakes.io.reading.formats.columnar.MANY_ROWS", 1)


@pytest.fixture(scope="session")
def policy():
    """Flags from a score `s` of 0.7."""
    cases = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
    return evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", in_sample=True, choose="s tuned").policy
