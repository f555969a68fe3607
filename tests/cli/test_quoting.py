import pytest

from stakes.cli.output import command_text

LINES = ["evaluate", r"C:\data\claims.csv"], ["--fn", "0.6 * amount", "--where", "age>30", "my data\\"]


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        ("linux", "evaluate 'C:\\data\\claims.csv' \\\n    --fn '0.6 * amount' --where 'age>30' 'my data\\'"),
        ("win32", r'evaluate C:\data\claims.csv --fn "0.6 * amount" --where "age>30" "my data\\"'),
    ],
)
def test_a_command_is_quoted_for_the_shell_of_the_platform(monkeypatch, platform, expected):
    monkeypatch.setattr("sys.platform", platform)
    assert command_text(*LINES) == expected
