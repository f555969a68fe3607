"""Rows of totals are left out, and cases with such a name are kept, wherever they stand in a file of any size."""

import random

import pytest

KINDS = {"y": "label", "s": "number", "amount": "number"}


@pytest.fixture(params=["one chunk", "many chunks"], autouse=True)
def chunking(request):
    if request.param == "many chunks":
        request.getfixturevalue("small_chunks")


def report(name, sizes=(40, 1, 70, 55, 90), firm="c"):
    """Groups of cases, each followed by the sums of its outcomes and amounts and its mean score; and the amounts."""
    rng, lines, amounts = random.Random(0), ["id,y,s,amount"], []
    for group, size in enumerate(sizes):
        cases = [(int(row == 0), rng.randint(1, 99) / 100, rng.randint(1, 90)) for row in range(size)]
        lines += [f"{firm if row == 20 else 'c'},{y},{s},{amount}" for row, (y, s, amount) in enumerate(cases)]
        ys, scores, sums = zip(*cases, strict=True)
        lines.append(f"{name.format(group)},{sum(ys)},{sum(scores) / size:.3f},{sum(sums)}")
        amounts += sums
    return "\n".join(lines) + "\n", amounts


@pytest.mark.parametrize(
    "name", ["Subtotal", "Total", "TOTAL:", "Summe", "SUM", "Region {} Total", '"Total for {}, East"']
)
def test_subtotals_that_look_like_cases(read, write, name):
    text, amounts = report(name)
    result = read(write(text), KINDS)
    assert result.values["amount"] == amounts
    assert len(result.reader.notes) == 5


def test_subtotals_as_a_spreadsheet_saves_them_in_germany(read, write):
    text, amounts = report("Nord {} Ergebnis")
    path = write(text.replace(",", ";").replace(".", ",").replace("\n", "\r\n"), encoding="utf-16")
    assert read(path, KINDS).values["amount"] == amounts


def test_subtotals_in_a_workbook(read, workbook):
    text, amounts = report("Total")
    header, *rows = (line.split(",") for line in text.splitlines())
    path = workbook(data=[header, *([name, *map(float, numbers)] for name, *numbers in rows)])
    assert read(path, KINDS).values["amount"] == amounts


@pytest.mark.parametrize(("name", "firm"), [("Total", "Total Energies"), ("Subtotal", "Total"), ("Total", "Total")])
def test_a_firm_named_total_among_subtotals(read, write, name, firm):
    text, amounts = report(name, firm=firm)
    assert read(write(text), KINDS).values["amount"] == amounts


@pytest.mark.parametrize("place", [0, 1, 150, 300])
def test_a_lone_customer_named_total_needs_no_outcome_to_stay(read, write, place):
    rows = ["Acme,0.2"] * 300
    rows.insert(place, "Total,0.9")
    result = read(write("\n".join(["customer,s", *rows])), {"s": "number"})
    assert (result.values["s"][place], len(result.values["s"]), result.reader.notes) == (0.9, 301, [])


def test_a_customer_with_many_rows_stays_though_some_add_up(read, write):
    rng = random.Random(1)
    rows = [("A", 0.1), ("B", 0.2), ("Total", 0.3)]
    rows += [(rng.choice(["A", "Total"]), rng.randint(1, 9) / 10) for _ in range(300)]
    text = "customer,s\n" + "".join(f"{name},{score}\n" for name, score in rows)
    assert read(write(text), {"s": "number"}).values["s"] == [score for _, score in rows]


@pytest.mark.parametrize("rows", ["Total,0.5,$300\n{}", "{}Total,0.5,$300\n", "{}Total,150,\n"])
def test_a_total_at_either_end_is_known_by_its_sums(read, write, rows):
    result = read(write("id,s,amount\n" + rows.format("a,0.5,$1\n" * 300)), {"s": "number"})
    assert result.values["s"] == [0.5] * 300


def test_a_total_whose_outcome_is_a_rate(read, write):
    assert read(write("id,y,s\na,1,0.9\nb,0,0.2\nTotal,0.5,0.7\nc,0,0.1\n")).values["s"] == [0.9, 0.2, 0.1]


@pytest.mark.parametrize("before", [",", " ,", '"",'])
def test_subtotals_after_an_empty_first_cell(read, write, before):
    text, amounts = report("Subtotal")
    lines = [(before if line.startswith("Subtotal") else "x,") + line for line in text.splitlines()]
    assert read(write("\n".join(lines)), KINDS).values["amount"] == amounts


def two_levels(name, firm="Acme"):
    text, amounts = report(name, firm=f"{firm},x")
    return text.replace("id,", "region,id,", 1).replace("\nc,", "\nNorth,c,"), amounts


@pytest.mark.parametrize("firm", ["Acme", "Total"])
@pytest.mark.parametrize(
    "name",
    ["Subtotal,g{}", "g{},Subtotal", "g{},Total", "Total,g{}", "g{},Sum", "g{},Zwischensumme", "North,g{} Total"],
)
def test_subtotals_beside_the_name_of_their_group(read, write, name, firm):
    text, amounts = two_levels(name, firm)
    assert read(write(text), KINDS).values["amount"] == amounts


def test_subtotals_of_groups_that_stand_together(read, write):
    text, amounts = two_levels("g{},Subtotal")
    header, *rows = text.splitlines()
    rows.sort(key=lambda row: "Subtotal" not in row)
    assert read(write("\n".join([header, *rows])), {"amount": "number"}).values["amount"] == amounts


@pytest.mark.parametrize("cells", ["Total,France", "France,Total", "invoice,Subtotal", "car,total loss"])
@pytest.mark.parametrize("every", [3, 200])
def test_cases_with_such_a_word_beside_other_text_stay(read, write, cells, every):
    rng = random.Random(2)
    amounts = [rng.randint(1, 90) for _ in range(300)]
    rows = [f"{cells if n % every == 2 else 'a,b'},{n % 2},0.{n % 9 + 1},{x}" for n, x in enumerate(amounts)]
    result = read(write("\n".join(["name,kind,y,s,amount", *rows])), KINDS)
    assert (result.values["amount"], result.reader.notes) == (amounts, [])
