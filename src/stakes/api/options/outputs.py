"""What a run prints and writes."""

from stakes.api.options.declaration import Group, option, repeated
from stakes.api.types import Path
from stakes.core.records import record


@record
class Outputs(Group):
    title = "What to print and write"

    show: tuple[str, ...] = repeated(
        "NAME",
        "Also print that section, or all. The answer's last line names them, but for decision-curve and cost-curve.",
        "Without costs it takes measures, gains, cutoffs, decision-curve and cost-curve, and gives only those.",
    )
    save: Path | None = option("FILE", "Write the policy that the answer describes, for `apply` and `sql`.")
    choose: str | None = option(
        "NAME",
        "Describe and save this policy, in place of the recommended one. A model's name is enough.",
        "It also becomes the result's `policy`.",
    )
    report: tuple[Path, ...] = repeated("FILE", "Write the decision memo: .html, .xlsx or .md.")
