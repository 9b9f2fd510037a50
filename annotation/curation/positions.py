"""Positions that people type."""

from learning.errors import Refusal


def check_position(feature: str, start: int, end: int, sequence: str) -> None:
    """Refuse a place where no feature of this kind can be."""
    if end < start:
        raise Refusal(f"The end, {end}, lies before the start, {start}.")
    if start < 1 or end > len(sequence):
        raise Refusal(f"The sequence has positions 1 to {len(sequence)}.")
    if feature in ("ACT_SITE", "MOD_RES") and start != end:
        raise Refusal(f"{feature} is a single residue, not a range.")
    if feature == "DISULFID":
        for position in (start, end):
            if sequence[position - 1] not in "CUX":
                raise Refusal(
                    f"A disulfide joins cysteines, but residue {position} is {sequence[position - 1]}."
                )
