"""Random sequences and their relatives."""

from fsm.alphabet import BACKGROUND, STANDARD, spell


def random_sequence(rng, length):
    return spell(rng.choice(STANDARD, length, p=BACKGROUND / BACKGROUND.sum()))


def mutate(rng, sequence, replaced=0.2, indels=0.01):
    def fate(residue, substitute, chance):
        if chance < indels:
            return "" if chance < indels / 2 else residue + random_sequence(rng, rng.integers(1, 5))
        return substitute if chance < replaced else residue

    return "".join(map(fate, sequence, random_sequence(rng, len(sequence)), rng.random(len(sequence))))
