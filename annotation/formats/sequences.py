"""A sequence as typed or pasted, made fit for prediction."""

import re

from annotation.formats import limits

_LAYOUT = str.maketrans("", "", "0123456789 \t\n\r\f\v\u200b\x1a")
_SHORTEST = 4
_BASES = b"ACGTUN"
_SHORTEST_NUCLEOTIDES = 12  # below this, a peptide of Ala, Cys, Gly and Thr is as likely


def clean_sequence(typed: str) -> tuple[str, str, bool]:
    """The residues in upper case, a note on what was changed or is wrong, and whether they are usable."""
    sequence = typed.replace("\n", "")
    notes = []
    if not (sequence.isascii() and sequence.isalpha()):
        sequence = sequence.translate(_LAYOUT).rstrip("*.")
        if strange := re.search(r"[^A-Za-z*.-]", sequence):
            return "", f"{strange[0]!r} at position {strange.start() + 1} is not an amino acid", False
        if "-" in sequence or "." in sequence:
            sequence = sequence.replace("-", "").replace(".", "").rstrip("*")
            notes.append("alignment gaps were removed: positions count residues")
        if "*" in sequence:
            notes.append(f"an inner stop (*), first at position {sequence.index('*') + 1}, was read as X")
            sequence = sequence.replace("*", "X")
    sequence = sequence.upper()
    if len(sequence) > limits.SEQUENCE_LENGTH:
        return "", f"{len(sequence):,} residues are past the limit of {limits.SEQUENCE_LENGTH:,}", False
    if not sequence:
        return "", "the record has no sequence", False
    if len(sequence) < _SHORTEST:
        return sequence, f"the sequence is too short: it has fewer than {_SHORTEST} residues", False
    if _is_nucleotides(sequence):
        return sequence, "the sequence looks like nucleotides: translate it first", False
    return sequence, "; ".join(notes), True


def _is_nucleotides(sequence: str) -> bool:
    """Nearly all bases, the rest being ambiguity codes: no letter that only proteins have.

    A repeat of two letters is a protein, such as the Ala-Ala-Thr of antifreeze glycoproteins.
    """
    others = sequence.encode().translate(None, _BASES)
    return (
        len(sequence) >= _SHORTEST_NUCLEOTIDES
        and len(others) <= len(sequence) // 10
        and not others.translate(None, b"RYKMSWBDHVX")
        and len(set(sequence)) > 2
    )
