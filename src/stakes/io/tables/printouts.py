"""This module finds a confusion matrix as R or Python prints it, among whatever else was copied from the console."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, takewhile

from stakes.core import limits
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import label_key
from stakes.io.tables import axes
from stakes.io.tables.axes import Axis
from stakes.io.tables.matrix import Matrix, is_margin_name, unlabelled
from stakes.io.tables.printed_cells import listed_matrices, weka_matrices

_MOST_LINES, _LONGEST_LINE = 2_000, 2_000
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]*)?(?:[eE][+-]?[0-9]+)?%?")
# What knitr, reprex, a script's comments and IPython put before output.
_PREFIX = re.compile(r"\s*(?:#+>?(?=\s|$)|Out ?\[\d+\]:)")
_COMMAND = re.compile(r"(?:>>>|[>+$]|In \[\d*\]:|\.\.\.:?)(?:\s|$)|```")
_NOT_A_ROW = re.compile(r"[;\t|]|(?<!\[)(?<!\[\d)(?<!\[\d\d),|^\s*\[\d+\]|[:=] +\S+$")
_NESTED_LIST = re.compile(r"\[\s*((?:(?:\[[^\[\]]*\]|\.\.\.)[\s,]*){2,})\]")
_POSITIVE = re.compile(r"['\u2018]Positive['\u2019] Class ?: ?(.+)")
_WIDEST = max(limits.CLASSES, limits.ACTIONS) + 1


@dataclass(frozen=True)
class Printout:
    """A printout is a matrix that was read from console text.

    `positive` is the class that caret reports as positive.
    """

    matrix: Matrix
    positive: str | None


@dataclass(frozen=True)
class _Block:
    """A block is a candidate matrix in the text: a header and the rows under it, and the indices of their lines."""

    matrix: Matrix
    lines: Sequence[int]

    @property
    def axes_share_classes(self) -> bool:
        """Whether the row and column labels have two classes in common, or one if an axis has only one."""
        down, across = _classes(self.matrix.down), _classes(self.matrix.across)
        return len(down & across) >= max(1, min(2, len(down), len(across)))


def read_printout(text: str, source: str) -> Printout | None:
    """Return the one confusion matrix printed in the text, or None if there is none, as in delimited text.

    Raise if there are several, or if the matrix is incomplete.
    """
    lines = output_lines(text)
    if len(lines) > _MOST_LINES or any(len(line) > _LONGEST_LINE and "[" not in line for line in lines):
        return None
    listed = listed_matrices(lines, source)
    arrays = [_from_nested_list(match[1], source) for match in _NESTED_LIST.finditer("\n".join(lines))]
    arrays += weka_matrices(lines, source) + listed
    blocks = _join_wrapped(_find_blocks(lines))
    blocks = [block for block in blocks if not _is_ragged(block.matrix.down, block.matrix.across)]
    # The lines of a listing can pass for a matrix, but not for one with titles.
    sure = [block for block in blocks if block.axes_share_classes and (block.matrix.says or not listed)]
    likely = [block for block in blocks if len(block.matrix.down) > 1 and len(block.matrix.across) > 1]
    chosen = sure if sure or arrays else likely
    matrices = [*arrays, *(block.matrix for block in chosen)]
    if not matrices and any(re.search(r"[0-9] +\.\.\. +[0-9]", line) for line in lines):
        raise _cut_short(source)
    if not matrices:
        return None
    if len(matrices) > 1:
        raise StakesError(f"{source} holds {len(matrices)} matrices. Give each its own file, and name them all.")
    for block in chosen:
        _check_whole(block, lines, source)
    start = chosen[0].lines[-1] if chosen else len(lines)
    positive = next(filter(None, map(_POSITIVE.search, lines[start:])), None)
    return Printout(replace(matrices[0], titles=lines[:start]), positive[1].strip() if positive else None)


def output_lines(text: str) -> list[str]:
    """Return the lines of text that was copied from a console, cleaned for parsing, with typed commands made blank.

    Prefixes such as knitr's `##` and R's quotes become spaces, so that columns stay aligned. Double-spaced text loses
    its blank lines.
    """
    lines = []
    for line in text.replace("\xa0", " ").splitlines():
        prefix = _PREFIX.match(line)
        line = line if re.search(r"[,;\t|]", line) else line.replace('"', " ")
        line = (" " * prefix.end() + line[prefix.end() :] if prefix else line).rstrip().removesuffix("\\").rstrip()
        lines.append("" if is_command(line) else line)
    is_double_spaced = not any(above and below for above, below in pairwise(lines))
    return [line for line in lines if line] if is_double_spaced else lines


def is_command(line: str) -> bool:
    """Return whether a line from a console is a typed command, which starts with a prompt such as `>` or `>>>`.

    A matrix's row for a class that is called + or > 50K is not one.
    """
    return bool(_COMMAND.match(line.lstrip())) and line.strip(" ,") != "..." and len(_trailing_numbers(line)) < 2


def _from_nested_list(text: str, source: str) -> Matrix:
    """Return the unlabelled matrix in the inside of a printed array or list of lists, such as `[1 2] [3 4]`."""
    if "..." in text:
        raise _cut_short(source)
    rows = re.findall(r"\[([^\]]*)\]", re.sub(r"np\.\w{1,10}\(([^()]*)\)", r"\1", text))
    return unlabelled([row.replace(",", " ").split() for row in rows], source)


def _cut_short(source: str) -> StakesError:
    """Return the error for a matrix that was printed with '...' in place of some cells."""
    return StakesError(f"The matrix in {source} was printed with '...' for some of its cells. Save it as CSV.")


def _trailing_numbers(line: str) -> list[str]:
    """Return the numbers with which a line ends, or none if it cannot be a row of a printed matrix."""
    if len(line) > _LONGEST_LINE or _NOT_A_ROW.search(line):
        return []
    return list(takewhile(_NUMBER.fullmatch, reversed(line.split())))[::-1]


def _classes(labels: Sequence[str]) -> set[str]:
    """Return the normalised class names in a matrix's labels, without totals or axis words such as `actual`."""
    return {label_key(axes.split_label(label)[1]) for label in labels if not is_margin_name(label)}


def _find_blocks(lines: list[str]) -> Iterator[_Block]:
    """Yield a candidate matrix for each run of lines that end in numbers and can be read as one."""
    for is_row, numbers in groupby(range(len(lines)), key=lambda number: bool(_trailing_numbers(lines[number]))):
        run = list(numbers)
        if is_row and (block := _best_reading(lines, run[0], run[-1] + 1)):
            yield block


def _best_reading(lines: list[str], start: int, end: int) -> _Block | None:
    """Return the likeliest matrix in the lines from `start` to before `end`, which all end in numbers, or None.

    Its header is above them, or above pandas' name for the rows, or ends in numbers and so is the first of them.
    """
    readings = [
        block
        for header, first in ((start - 1, start), (start - 2, start), (start, start + 1))
        if header >= 0 and first < end and lines[header] and (header >= start or lines[start - 1])
        if (block := _labelled_block(lines, header, first, end))
    ]
    agreeing = [block for block in readings if block.axes_share_classes]
    if agreeing:
        return agreeing[0]
    rows = [line.split() for line in lines[start:end]]
    above = lines[start - 1] if start else ""
    is_bare = all(
        len(row) == len(rows) == len(_trailing_numbers(line)) for row, line in zip(rows, lines[start:end], strict=True)
    )
    # Under a line that may be a header, the rows' classes are not known to be 0, 1, ...
    if is_bare and 1 < len(rows) < _WIDEST and (not above or above.endswith(":") or "matrix" in above.lower()):
        return _Block(unlabelled(rows, ""), range(start, end))
    return readings[0] if readings else None


def _labelled_block(lines: list[str], header: int, first: int, end: int) -> _Block | None:
    """Return the matrix with its header on line `header` and its rows from `first` to before `end`, or None."""
    rows = _split_rows(lines[first:end])
    if rows is None or len(lines[header]) > _LONGEST_LINE or re.search(r"[;\t|]|(?<!\[),", lines[header]):
        return None
    down, cells = rows
    side_title, _, rest = down[0].partition(" ")
    if len(down) > 1 and rest and axes.axis_of(side_title) and not axes.split_label(down[1])[0]:
        down[0] = rest
    else:
        side_title = ""
    heading = _split_header(lines[header].strip(), len(cells[0]), down)
    if heading is None:
        return None
    corner, across = heading
    if _trailing_numbers(lines[header]) and label_key(corner) in {*_classes(across), *_classes(down)} - {"1"}:
        return None  # That is a row of small counts.
    if _NUMBER.fullmatch(corner) or (first > header + 1 and label_key(lines[header + 1]) in _classes(across) - {"1"}):
        return None
    says = _titles_say(lines, header, first, corner) | axes.rows_by_row_title(side_title)
    if all(re.fullmatch(r"\[\d+,\]", label) for label in down) and all(re.fullmatch(r"\[,\d+\]", x) for x in across):
        down, across = ([str(int(label.strip("[,]")) - 1) for label in side] for side in (down, across))
        return _Block(Matrix(down, across, cells, frozenset(says), is_labelled=False), range(header, end))
    return _Block(Matrix(down, across, cells, frozenset(says)), range(header, end))


def _split_rows(lines: list[str]) -> tuple[list[str], list[list[str]]] | None:
    """Split the lines of a printed matrix into a list of row labels and a list of rows of counts, or return None.

    As many trailing numbers are counts as leave every row a label of its own: in `class 1 70 90`, two.
    """
    rows = [line.split() for line in lines]
    most = min(min(len(_trailing_numbers(line)), len(row) - 1) for line, row in zip(lines, rows, strict=True))
    for width in (most, most - 1):
        labels = [" ".join(row[:-width]) for row in rows] if width > 0 else []
        classes = labels[:-1] if labels and is_margin_name(labels[-1]) else labels
        if labels and len(set(classes)) == len(classes):
            return labels, [row[-width:] for row in rows]
    return None


def _is_ragged(down: list[str], across: list[str]) -> bool:
    """Return whether a printed matrix seems to be split wrongly, with counts stuck to some of its row labels, `down`.

    That happens when one row has too few counts. A label that is also among the column labels, `across`, is no sign of
    it.
    """
    ends_in_number = [len(words := label.split()) > 1 and bool(_NUMBER.fullmatch(words[-1])) for label in down]
    strays = [label for label, ends in zip(down, ends_in_number, strict=True) if ends]
    return bool(_classes(strays) - _classes(across)) and len(_classes(strays)) < len(_classes(down))


def _split_header(text: str, width: int, down: list[str]) -> tuple[str, list[str]] | None:
    """Return a header's corner text and its `width` column labels, or None if it cannot be split so.

    One space may part two labels or two words of one, so the row labels, `down`, serve as a guide.
    """
    if axes.is_title(text) or width > _WIDEST + 1:
        return None
    prefixed = re.split(rf"(?i)\s+(?=(?:{axes.AXIS_WORD})[\s:=]|(?:total|all|sum)$)", text)
    known, words, by_rows = _classes(down), text.split(), list[str]()
    while words and len(by_rows) < width:
        sizes = range(min(len(words), 8), 1, -1)
        size = next((size for size in sizes if label_key(" ".join(words[-size:])) in known), 1)
        by_rows.insert(0, " ".join(words[-size:]))
        del words[-size:]
    splits = [re.split(r"\s{2,}", text), [" ".join(words), *by_rows] if len(by_rows) == width else []]
    if _classes(by_rows) & known or any(map(is_margin_name, by_rows)):
        splits.reverse()
    named = [label for label in prefixed[-width:] if not is_margin_name(label)]
    if len(named) > 1 and all(axes.split_label(label)[0] for label in named):
        splits.insert(0, prefixed)
    for pieces in splits:
        if len(pieces) in (width, width + 1):
            return pieces[0] if len(pieces) > width else "", pieces[-width:]
    return None


def _titles_say(lines: list[str], header: int, first: int, corner: str) -> set[Axis]:
    """Return whether a printed matrix's rows are "decisions" or "outcomes" by its titles, as a set that may be empty.

    `header` and `first` are the indices of the header's line and the first row's. R has the columns' name above the
    header and the rows' in its corner. pandas has the columns' in the corner.
    """
    if first > header + 1:
        return axes.rows_by_column_title(corner) | axes.rows_by_row_title(lines[header + 1].strip())
    above, margin = lines[header - 1] if header else "", min(map(_indent, lines[header : first + 1]))
    is_title = not above.endswith(":") and (bool(corner) or _indent(above) > margin)
    says = axes.rows_by_column_title(above.strip()) if is_title else set()
    is_laid_out_as_r = _indent(lines[first]) > _indent(lines[header]) and len(lines[first]) == len(lines[header])
    if (is_title and axes.is_title(above.strip())) or is_laid_out_as_r or not axes.axis_of(corner) or "\\" in corner:
        says |= axes.corner_says(corner)
    return says


def _indent(line: str) -> int:
    """Return the number of spaces with which the line starts."""
    return len(line) - len(line.lstrip())


def _join_wrapped(blocks: Iterator[_Block]) -> list[_Block]:
    """Return the blocks, joining those of a table that was too wide for the console and went on below."""
    joined: list[_Block] = []
    for block in blocks:
        if joined and _is_continuation(joined[-1].matrix, block.matrix):
            first = joined.pop()
            cells = [start + rest for start, rest in zip(first.matrix.cells, block.matrix.cells, strict=True)]
            matrix = replace(first.matrix, across=first.matrix.across + block.matrix.across, cells=cells)
            block = _Block(matrix, [*first.lines, *block.lines])
        joined.append(block)
    return joined


def _is_continuation(left: Matrix, right: Matrix) -> bool:
    """Return whether `right` holds more columns of `left`: the same row labels, and counts of other classes."""
    is_new = not _classes(left.across) & _classes(right.across) and len(left.across) < _WIDEST
    return left.down == right.down and is_new and all(cell.isdigit() for row in right.cells for cell in row)


def _check_whole(block: _Block, lines: list[str], source: str) -> None:
    """Raise if the matrix was printed with '...', or if a line outside it looks like one of its rows.

    R leaves out a class that is never predicted, so a row or column that could not be read would otherwise go
    unnoticed.
    """
    down, across, end = _classes(block.matrix.down), _classes(block.matrix.across), block.lines[-1] + 1
    if any("..." in line.split() for line in lines[block.lines[0] : end + 1]):
        raise _cut_short(source)
    for number in sorted(set(range(len(lines))).difference(block.lines)):
        line = lines[number].strip()
        words = axes.split_label(line[:200])[1].split()
        starts = {label_key(" ".join(words[:size])) for size in range(1, len(words))}
        is_whole_row = bool(counts := _trailing_numbers(line)) and all(map(str.isdigit, counts))
        is_missed = starts & (across - down) or (number == end and starts and not block.axes_share_classes)
        if (is_whole_row and starts & (down | across)) or (is_missed and number >= end and re.search("[0-9]", line)):
            raise StakesError(
                f"{source}, line {number + 1} looks like a row of the matrix, but does not fit it: {quoted(line)}. "
                "Correct it, or remove it."
            )
