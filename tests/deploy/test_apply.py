import gzip
import os
import signal
from dataclasses import replace
from datetime import date
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from stakes import Costs
from stakes.deploy.deciding import Deciding


@pytest.fixture
def shell(shell, make_policy):
    make_policy().save("p.json")
    shell.write("new.csv", "id,s\n007,0.70\n008,.1\n")
    return shell


def test_cells_and_headers_come_out_as_typed(shell):
    shell.write("new.csv", ',x,x, S \n007,"a, ""b""",1e3,0.70\n008,,NA,.1\n')
    shell.run("apply p.json new.csv -o out.csv")
    assert Path("out.csv").read_text() == ',x,x, S ,decision\n007,"a, ""b""",1e3,0.70,flag\n008,,NA,.1,pass\n'


def test_the_separator_and_decimal_mark_are_kept_and_totals_are_reported(shell, make_policy):
    make_policy("s expected-cost").save("p.json")
    shell.write("new.csv", "Claims\n\nid;s\na;0,5\nb;0,125\nTotal;\n")
    assert "Left out row 6" in shell.run("apply p.json new.csv -o out.csv").words
    assert Path("out.csv").read_text() == "id;s;decision;expected_cost\na;0,5;flag;0,5\nb;0,125;pass;0,5\n"


def test_other_text_formats(shell):
    shell.run("apply p.json new.csv -o out.tsv.gz")
    assert gzip.decompress(Path("out.tsv.gz").read_bytes()) == b"id\ts\tdecision\n007\t0.70\tflag\n008\t.1\tpass\n"
    shell.refuses("apply p.json new.csv -o out.xls", ".xlsx")


def test_parquet_keeps_types_and_a_capacity_spans_the_batches(shell, make_policy, monkeypatch):
    monkeypatch.setattr("stakes.io.reading.formats.frames.CHUNK_ROWS", 2)
    make_policy(capacity=2).save("p.json")
    cases = pl.DataFrame({"s": [0.8, 0.8, 0.1, 0.9, 0.95], "day": date(2026, 1, 2), "tags": [[1], [], None, [2], [3]]})
    cases.write_parquet("new.parquet")
    shell.run("apply p.json new.parquet -o out.parquet")
    assert pl.read_parquet("out.parquet").equals(cases.with_columns(decision=pl.Series(["pass"] * 3 + ["flag"] * 2)))
    shell.refuses("apply p.json new.parquet -o out.csv", "'tags'", ".parquet")


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_a_late_change_of_decimal_mark_starts_again(shell, monkeypatch, output):
    monkeypatch.setattr("stakes.io.reading.formats.frames.CHUNK_ROWS", 1)
    pl.DataFrame({"points": ["1.000", "2.000", "0,5"]}).write_parquet("new.parquet")
    shell.write("p.json", (Path(__file__).parent / "format-1" / "bands.json").read_text())
    assert shell.json(f"apply p.json new.parquet -o {output}")["cases"] == 3
    written = pl.read_csv(output) if output == "out.csv" else pl.read_parquet(output)
    assert written["decision"].to_list() == ["lend", "lend", "refuse"]


def test_text_stays_text_in_a_workbook(shell, make_policy):
    make_policy(costs=Costs.table({"=1+1": {0: 1, 1: 0}, "no": {0: 0, 1: 4}})).save("p.json")
    row = {
        "=A1": "007",
        "link": "http://a.example",
        "markup": "<r>&</r>",
        "long": 2**60,
        "day": date(2026, 1, 2),
        "s": 0.9,
    }
    pl.DataFrame([row]).write_parquet("new.parquet")
    shell.run("apply p.json new.parquet -o out.xlsx")
    header, cells = openpyxl.load_workbook("out.xlsx").active.rows
    assert [cell.value for cell in header] == [*row, "decision"]
    assert [cell.value for cell in cells[:4]] == ["007", "http://a.example", "<r>&</r>", str(2**60)]
    assert "".join(cell.data_type for cell in (*header, *cells)) == "sssssss" + "ssssdns"
    shell.refuses("apply p.json new.parquet -o out.csv", "'=1+1'", "formula")
    shell.run("apply p.json out.xlsx -o again.parquet --decision-column again")
    assert pl.read_parquet("again.parquet").row(0)[-4:] == (date(2026, 1, 2), 0.9, "=1+1", "=1+1")


def test_more_rows_than_excel_holds_are_refused(shell):
    pl.DataFrame({"s": pl.zeros(1_048_576, eager=True)}).write_parquet("new.parquet")
    shell.refuses("apply p.json new.parquet -o out.xlsx", "1,048,575")


def test_no_input_is_written_over(shell):
    Path("link.csv").symlink_to("new.csv")
    Path("parts").mkdir()
    pl.DataFrame({"s": [0.5]}).write_parquet("parts/a.parquet")
    for line in (
        "new.csv -o ./new.csv",
        "new.csv -o link.csv",
        "new.csv -o p.json",
        "parts/*.parquet -o parts/a.parquet",
    ):
        shell.refuses(f"apply p.json {line}", "input")
    shell.refuses("apply p.json parts -o parts/b.parquet", "input")


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.xlsx"])
@pytest.mark.parametrize(("stop", "status"), [(None, 2), (signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_failure_or_a_signal_leaves_the_older_file_alone(shell, monkeypatch, output, stop, status):
    def stopping(self, batches):
        for count, decided in enumerate(original(self, batches)):
            if stop and count == 2:
                signal.raise_signal(stop)
            yield decided

    original = Deciding._decided
    monkeypatch.setattr(Deciding, "_decided", stopping)
    monkeypatch.setattr("stakes.io.reading.formats.frames.CHUNK_ROWS", 1)
    pl.DataFrame({"s": [0.1, 0.2, 0.3, 0.4, None]}).write_parquet("new.parquet")
    shell.write(output, "older")
    before, handler = sorted(os.listdir()), signal.signal(signal.SIGINT, signal.default_int_handler)
    assert shell.attempt(f"apply p.json new.parquet -o {output}").status == status
    signal.signal(signal.SIGINT, handler)
    assert (sorted(os.listdir()), Path(output).read_text()) == (before, "older")


def test_the_summary_adds_overtime_to_the_expected_cost(shell, make_policy):
    make_policy("s expected-cost", Costs.binary(fp=10, tp=10, fn=100, unit="USD"), capacity=1, overtime=20).save(
        "p.json"
    )
    shell.write("new.csv", "id,s\n1,0.9\n2,0.5\n3,0.25\n4,0.05\n")
    summary = shell.json("apply p.json new.csv -o out.csv")
    assert [(row["cases"], row["overtime_cases"]) for row in summary["workload"]] == [(2, 1), (2, None)]
    assert (summary["flag_rate"], summary["expected_cost"]) == (0.5, pytest.approx(10 + 10 + 20 + 25 + 5))
    assert (
        "with overtime, going by their probabilities: 70 USD in all, or 17.50 USD a case"
        in shell.run("apply p.json new.csv -o out.csv").words
    )


@pytest.mark.parametrize(("flagged", "passed", "is_far"), [(300, 700, False), (2, 0, False), (900, 100, True)])
def test_a_flag_rate_far_from_the_promise_is_pointed_out(shell, flagged, passed, is_far):
    shell.write("new.csv", "s\n" + "0.9\n" * flagged + "0.1\n" * passed)
    assert ("far from the promised" in shell.run("apply p.json new.csv -o out.csv").words) == is_far


def test_refusals(shell):
    shell.refuses("apply p.json new.csv", "--output")
    shell.refuses("apply p.json new.csv -o out.csv --tie-break id", "no effect")
    shell.refuses("apply p.json new.csv -o out.csv --decision-column ID", "already has")
    shell.write("new.csv", "id,score\n1,0.5\n")
    shell.refuses("apply p.json new.csv -o out.csv", "no column 's'")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("score", "each", "side"), [(0.05, "0.2", "below"), (0.5, "0.5", None), (0.25, "0.75", "above")]
)
def test_the_expected_cost_and_the_promise_each_say_what_they_are_of(shell, make_policy, score, each, side):
    """To pass costs 4 s, and to flag 1 - s."""
    policy = make_policy("s expected-cost")
    replace(policy, promise=replace(policy.promise, cost_per_case=0.5, low=0.4, high=0.6)).save("p.json")
    shell.write("new.csv", f"s\n{score}\n")
    words = shell.run("apply p.json new.csv -o out.csv").words
    assert f"Expected cost of these cases, going by their probabilities: {each} in all, or {each} a case." in words
    assert "On the 200 cases that judged the policy, the cost was 0.5 a case (95% interval 0.4 to 0.6)." in words
    assert f"The expected cost is {side} it because" in words if side else "because" not in words
