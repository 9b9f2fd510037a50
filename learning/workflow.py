"""A conveyor belt: small states work on one product, in an order that a table of transitions gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

P = TypeVar("P")


@dataclass(frozen=True)
class Workflow(Generic[P]):
    """The state machine of Kleen (2006), 4.2. It ends at a state that has no transition."""

    start: Callable[[P], None]
    transitions: Mapping[Callable[[P], None], Callable[[P], None]]

    @classmethod
    def chain(cls, *states: Callable[[P], None]) -> "Workflow[P]":
        return cls(states[0], dict(pairwise(states)))

    def rewired(self, transitions: Mapping[Callable[[P], None], Callable[[P], None]]) -> "Workflow[P]":
        """With some transitions replaced, which adds, drops or reorders states."""
        return Workflow(self.start, {**self.transitions, **transitions})

    def run(self, product: P) -> P:
        state: Callable[[P], None] | None = self.start
        while state:
            state(product)
            state = self.transitions.get(state)
        return product
