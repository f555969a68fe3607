"""Nothing leaks and nothing is lost: pickles, outputs that name inputs, signals and a failing standard output."""

import errno
import hashlib
import os
import pickle
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from stakes import Costs, StakesError, compare, evaluate, load_policy
from stakes.cli.process import unwinding_on_signals
from stakes.io.reading.reader import Reader

CASES = "y,s\n1,0.9\n0,0.2\n1,0.4\n0,0.6\n"
ASKED = "--actual y --score s --fp 1 --fn 5 --in-sample"
COSTS = Costs.binary(fp=1, fn=5)
KEYWORDS = {"actual": "y", "score": "s", "in_sample": True}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and devices")


def command(line):
    return [sys.executable, "-m", "stakes", *shlex.split(line)]


def customers(size):
    random = np.random.default_rng(0)
    scores = random.integers(1, 20, size) / 20
    return pd.DataFrame(
        {
            "y": (random.random(size) < scores).astype(int),
            "s": scores,
            "amount": random.uniform(1, 9, size),
            "customer": [f"Secret {row // 3}" for row in range(size)],
            "shop": [f"Secret shop {row % 7}" for row in range(size)],
            "unused": "Secret",
        }
    )


def assert_holds_no_rows(pickled, frame):
    assert b"Secret" not in pickled and b"unused" not in pickled
    amounts = frame["amount"].to_numpy()[:200]
    assert not any(amount.tobytes()[::order] in pickled for amount in amounts for order in (1, -1))


@pytest.mark.parametrize("more", [{}, {"cluster": "customer"}, {"capacity": 20, "per": "shop"}])
def test_a_pickled_result_holds_no_rows_and_still_works(tmp_path, more):
    frame = customers(900)
    result = evaluate(frame, Costs.binary(fp=2, fn=frame["amount"].to_numpy()), actual="y", score="s", **more)
    assert_holds_no_rows(pickle.dumps([result, *map(result.policy_named, result.specs)]), frame)
    copy = pickle.loads(pickle.dumps(result))
    assert (str(copy), copy.to_dict()) == (str(result), result.to_dict())
    copy.report(tmp_path / "memo.html")
    assert "If fn is" in (tmp_path / "memo.html").read_text(encoding="utf-8")
    new, policy = frame.assign(fn=frame["amount"]), result.policy_named("s expected-cost")
    for restored in (copy.policy_named(policy.name), pickle.loads(pickle.dumps(policy))):
        assert restored.decide(new)["decision"].tolist() == policy.decide(new)["decision"].tolist()


def test_a_pickled_estimator_holds_no_rows():
    from sklearn.linear_model import LogisticRegression

    from stakes.sklearn import CostDecisionClassifier

    frame = customers(900)
    model = CostDecisionClassifier(LogisticRegression(), Costs.binary(fp=2, fn="amount"))
    model.fit(frame[["s"]], frame["y"], amount=frame["amount"])
    assert_holds_no_rows(pickle.dumps(model), frame)
    assert str(pickle.loads(pickle.dumps(model)).result_) == str(model.result_)


def test_the_hash_is_of_the_file_that_was_read(shell):
    shell.write("c.csv", CASES)
    read = Path("c.csv").read_bytes()
    result = evaluate("c.csv", COSTS, **KEYWORDS)
    shell.write("c.csv", "y,s\n0,0.9\n1,0.2\n")
    result.report("memo.md")
    assert hashlib.sha256(read).hexdigest() in Path("memo.md").read_text(encoding="utf-8")


def test_the_command_hashes_only_for_a_report(shell, monkeypatch):
    hashed = []
    monkeypatch.setattr(Reader, "fingerprint", lambda reader: hashed.append(reader.name))
    shell.write("c.csv", CASES)
    shell.run(f"evaluate c.csv {ASKED} --save p.json")
    assert hashed == []
    shell.run(f"evaluate c.csv {ASKED} --report memo.md")
    assert hashed == ["c.csv"]


@pytest.fixture
def parts(shell):
    Path("data/2025").mkdir(parents=True)
    pl.read_csv(CASES.encode()).write_parquet("data/2025/a.parquet")
    shell.write("c.csv", CASES)
    shell.run(f"evaluate c.csv {ASKED} --save p.json --choose 's tuned'")
    return Path("data/2025/a.parquet").read_bytes()


@pytest.mark.parametrize("source", ["data", "'data/*/*.parquet'", "'data/**/*.parquet'", "'**/?.parquet'"])
@pytest.mark.parametrize("output", ["data/2025/a.parquet", "data/2025/b.parquet", "data/../data/2025/b.parquet"])
def test_an_output_neither_replaces_nor_joins_the_parts_of_an_input(shell, parts, source, output):
    shell.refuses(f"evaluate {source} {ASKED} --save {output}", "input")
    shell.refuses(f"evaluate c.csv --test {source} {ASKED.removesuffix('--in-sample')} --save {output}", "input")
    shell.refuses(f"apply p.json {source} -o {output}", "input")
    assert [path.read_bytes() for path in Path("data/2025").iterdir()] == [parts]


def test_an_output_may_stand_beside_a_pattern_that_it_does_not_fit(shell, parts):
    shell.run(f"evaluate 'data/*/*.parquet' {ASKED} --save data/2025/p.json --report data/memo.md")
    assert Path("data/2025/p.json").exists() and Path("data/memo.md").exists()


@posix_only
def test_a_link_to_an_input_is_that_input(shell, parts):
    os.link("data/2025/a.parquet", "hard.json")
    os.symlink("data/2025", "shortcut")
    shell.refuses(f"evaluate data {ASKED} --save hard.json", "input")
    shell.refuses(f"evaluate data {ASKED} --report shortcut/memo.md", "input")


def test_costs_and_policies_are_inputs(shell, parts):
    shell.write("costs.toml", "[cost]\nflag = {1 = 0, 0 = 1}\npass = {1 = 5, 0 = 0}\n")
    shell.refuses("evaluate c.csv --actual y --score s --costs costs.toml --save costs.toml", "input")
    shell.refuses("evaluate c.csv --policy p.json --save p.json", "input")


@pytest.mark.parametrize("line", [f"evaluate - {ASKED} --save c.csv", "apply p.json - -o c.csv"])
def test_the_file_on_standard_input_is_an_input(shell, parts, monkeypatch, line):
    with open("c.csv") as cases:
        monkeypatch.setattr(sys, "stdin", cases)
        shell.refuses(line, "input")
    assert Path("c.csv").read_text() == CASES


def test_a_drive_without_inodes_still_tells_inputs_from_outputs(shell, parts, poor_inodes, monkeypatch):
    shell.write("out.csv", CASES)  # A copy, with its time kept, is another file.
    os.utime("out.csv", ns=(0, os.stat("c.csv").st_mtime_ns))
    shell.run("apply p.json c.csv -o out.csv")
    assert "decision" in Path("out.csv").read_text()
    shell.run(f"evaluate data {ASKED} --save p.json --report memo.md")
    shell.refuses("apply p.json c.csv -o data/../c.csv", "is an input")
    shell.refuses("apply p.json data -o data/2025/a.parquet", "is an input")
    with open("c.csv") as cases:
        monkeypatch.setattr(sys, "stdin", cases)
        shell.refuses("apply p.json - -o c.csv", "is an input")
        shell.run("apply p.json - -o out.csv")
    assert Path("c.csv").read_text() == CASES


@pytest.fixture
def old_outputs(shell):
    """Gives a check that the folder is still as it is now."""
    shell.write("c.csv", CASES)
    for name in ("p.json", "first.md", "last.md"):
        shell.write(name, "old")

    def contents():
        return {path.name: path.read_bytes() for path in Path().iterdir()}

    before = contents()
    return lambda: contents() == before


def failing_for_the_last_report(monkeypatch, method, error):
    real = getattr(Path, method)

    def fail(path, *arguments):
        if path.name.startswith(".last.md"):
            raise error
        return real(path, *arguments)

    monkeypatch.setattr(Path, method, fail)


REPORTS = "--report first.md --report new.md --report last.md"
# A full disk, and a file that Windows will not replace because it is open.
FAILURES = {"write_bytes": errno.ENOSPC, "replace": errno.EACCES}


@pytest.mark.parametrize("method", FAILURES)
@pytest.mark.parametrize(
    "line", [f"evaluate c.csv {ASKED} --save p.json", "compare --counts 'A: fp=1 fn=2' --fp 1 --fn 5"]
)
def test_no_output_is_replaced_unless_all_can_be(shell, old_outputs, monkeypatch, line, method):
    reason = os.strerror(FAILURES[method])
    with monkeypatch.context() as patch:
        failing_for_the_last_report(patch, method, OSError(FAILURES[method], reason))
        done = shell.attempt(f"{line} {REPORTS}")
    assert (done.status, done.err) == (2, f"Error: Cannot write last.md: {reason}.\n")
    assert old_outputs()
    shell.run(f"{line} {REPORTS}")
    assert sorted(os.listdir()) == ["c.csv", "first.md", "last.md", "new.md", "p.json"]
    assert Path("first.md").read_bytes() == Path("last.md").read_bytes() != b"old"


@pytest.mark.parametrize("method", FAILURES)
def test_ctrl_c_among_the_outputs_replaces_none(shell, old_outputs, monkeypatch, method):
    failing_for_the_last_report(monkeypatch, method, KeyboardInterrupt())
    assert shell.attempt(f"evaluate c.csv {ASKED} --save p.json {REPORTS}").status == 130
    assert old_outputs()


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_no_output_is_replaced_if_the_answer_cannot_be_written(old_outputs):
    with open("/dev/full", "w") as full:
        done = subprocess.run(command(f"evaluate c.csv {ASKED} --save p.json {REPORTS} --json"), stdout=full)
    assert done.returncode == 2 and old_outputs()


@posix_only
@pytest.mark.slow
def test_a_reader_that_leaves_early_does_not_cost_the_files(old_outputs):
    reading, writing = os.pipe()
    os.close(reading)
    line = f"evaluate c.csv {ASKED} --save p.json --json"
    done = subprocess.run(command(line), stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert done.returncode == 2 and "Saved the rule" in done.stderr and "Broken pipe" in done.stderr
    assert load_policy("p.json").decide({"s": [0.95]})["decision"] == ["flag"]


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOMEM, "Cannot allocate memory")])
def test_running_out_of_memory_gets_one_line(shell, old_outputs, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(Reader, "run", fail)
    done = shell.attempt(f"evaluate c.csv {ASKED} --save p.json")
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert "not enough memory" in done.err and old_outputs()


def test_a_result_knows_its_inputs_after_a_change_of_directory(shell, parts, monkeypatch):
    shell.write("cases.md", CASES)
    shell.write("counts.md", "model,fp,fn\nA,1,2\n")
    results = {
        "cases.md": evaluate("cases.md", COSTS, **KEYWORDS),
        "counts.md": compare("counts.md", COSTS),
        "data/memo.md": evaluate("data", COSTS, **KEYWORDS),
    }
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    for path, result in results.items():
        with pytest.raises(StakesError, match="input"):
            pickle.loads(pickle.dumps(result)).report(f"../{path}")
    shell.write("cases.md", "an older memo")
    results["cases.md"].report("cases.md")
    assert "s tuned" in Path("cases.md").read_text(encoding="utf-8")


def test_a_policy_knows_its_inputs_after_a_change_of_directory(shell, parts, monkeypatch):
    shell.write("t.csv", CASES)
    shell.write("costs.toml", "[cost]\nflag = {1 = 0, 0 = 1}\npass = {1 = 5, 0 = 0}\n")
    result = evaluate("data", Costs.load("costs.toml"), actual="y", score="s", test="t.csv")
    monkeypatch.chdir("data")
    for path in ("2025/a.parquet", "p.json", "../t.csv", "../costs.toml"):
        with pytest.raises(StakesError, match="input"):
            result.policy.save(path)
    with pytest.raises(StakesError, match="input"):
        result.policy.apply("../c.csv", "../t.csv")
    result.policy.save("../p.json")


def test_loaded_costs_are_an_input(shell):
    sheet = pl.DataFrame({"Decision \\ actual": ["flag", "pass"], "1": [0, 5], "0": [1, 0]})
    sheet.write_excel("costs.xlsx")
    shell.write("c.csv", CASES)
    with pytest.raises(StakesError, match="input"):
        evaluate("c.csv", Costs.load("costs.xlsx"), report="costs.xlsx", **KEYWORDS)
    with pytest.raises(StakesError, match="input"):
        compare(["A: fp=1 fn=2"], Costs.load("costs.xlsx")).report("costs.xlsx")


def test_the_demo_replaces_its_own_memo_and_no_other(shell):
    shell.run("demo")
    shell.run("demo --json")
    memo = Path("stakes-demo/memo.html")
    for mine in (memo.read_bytes().replace(b"simulated", b"my own", 1), b"mine"):
        memo.write_bytes(mine)
        shell.refuses("demo", "memo.html")
        assert memo.read_bytes() == mine


@posix_only
@pytest.mark.parametrize("stop", ["SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("line", [f"evaluate - {ASKED} --report memo.md", "apply p.json - -o out.csv"])
def test_a_stopped_command_leaves_no_copy_of_the_cases(shell, parts, line, stop):
    scratch = Path("scratch").absolute()
    scratch.mkdir()
    before = set(Path().iterdir())
    # Under nohup the tests ignore SIGHUP, and the command would inherit that.
    handler = signal.signal(getattr(signal, stop), signal.SIG_DFL)
    with subprocess.Popen(command(line), stdin=subprocess.PIPE, env={**os.environ, "TMPDIR": str(scratch)}) as process:
        signal.signal(getattr(signal, stop), handler)
        process.stdin.write(CASES.encode() + b"1,0.5\n" * 200_000)  # Past a pipe's buffer, so it is being copied.
        process.stdin.flush()
        process.send_signal(getattr(signal, stop))
        try:
            process.wait(15)
        except subprocess.TimeoutExpired:  # Python acts on a signal that lands just before a read only once that ends.
            process.send_signal(getattr(signal, stop))
        assert process.wait(60) == 128 + getattr(signal, stop)
    assert (list(scratch.iterdir()), set(Path().iterdir())) == ([], before)


@posix_only
def test_a_command_stopped_while_it_writes_leaves_no_draft(shell):
    shell.write("c.csv", CASES)
    slowly = "import pathlib, time; pathlib.Path.write_bytes = lambda *_: time.sleep(60); import stakes.__main__"
    with subprocess.Popen([sys.executable, "-c", slowly, *f"evaluate c.csv {ASKED} --save p.json".split()]) as process:
        while process.poll() is None and not list(Path().glob(".*.part")):
            time.sleep(0.02)
        process.terminate()
        assert process.wait(60) == 143
    assert os.listdir() == ["c.csv"]


@pytest.fixture
def ctrl_c():
    """A shell starts a background job with SIGINT ignored, and its children would inherit that."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)


def test_a_second_stop_neither_cuts_the_cleaning_short_nor_is_printed(ctrl_c, monkeypatch):
    cleaned, printed = [], []
    monkeypatch.setattr(sys, "unraisablehook", printed.append)

    def pieces():
        try:
            yield
        finally:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt, match="first"), unwinding_on_signals():
        try:
            for _ in pieces():
                raise KeyboardInterrupt("first")  # As Polars does, before Python has handled the same signal.
        finally:
            signal.raise_signal(signal.SIGINT)
            signal.raise_signal(signal.SIGTERM)
            cleaned.append(True)
    assert (cleaned, printed) == ([True], [])
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize(("number", "stop"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)])
def test_a_stop_that_lands_in_a_finaliser_is_not_lost(ctrl_c, number, stop):
    class Unlucky:
        def __del__(self):
            signal.raise_signal(number)

    with pytest.raises(stop), unwinding_on_signals():
        Unlucky()
        for _ in range(3000):
            time.sleep(0.01)


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.xlsx"])
def test_ctrl_c_during_apply_gives_130_and_keeps_the_old_output(shell, parts, ctrl_c, output):
    shell.write(output, "old")
    shell.write("many.csv", CASES + "1,0.5\n" * (1_000_000 if output == "out.xlsx" else 20_000_000))
    before = set(os.listdir())
    with subprocess.Popen(command(f"apply p.json many.csv -o {output}"), stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(Path().glob(".*.part")):
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60)[1].strip(), process.returncode) == ("Stopped.", 130)
    os.unlink("many.csv")
    assert (Path(output).read_text(), set(os.listdir())) == ("old", before - {"many.csv"})


LINES = ["--help", "--version", "rule --fp 1 --fn 5", "rule --fp 1 --fn 5 --json", "sql p.json"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("line", [*LINES, "demo", f"evaluate c.csv {ASKED}", "apply p.json c.csv -o out.csv"])
def test_a_full_standard_output_gets_one_line(shell, parts, line):
    with open("/dev/full", "w") as full:
        done = subprocess.run(command(line), stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "Error: Cannot write to standard output: No space left on device.\n")


@posix_only
@pytest.mark.parametrize("line", LINES)
def test_a_closed_standard_output_gets_one_line(shell, parts, line):
    closed = subprocess.run(f"{shlex.join(command(line))} >&-", shell=True, stderr=subprocess.PIPE, text=True)
    assert (closed.returncode, closed.stderr) == (2, "Error: Cannot write to standard output: it is closed.\n")
    reading, writing = os.pipe()
    os.close(reading)
    broken = subprocess.run(command(line), stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (broken.returncode, broken.stderr) == (2, "Error: Cannot write to standard output: Broken pipe.\n")
