"""One target of a family, as it was learned: the tree, and the machines that mark its sites.

This module loads NumPy, so views import it where they use it.
"""

from collections.abc import Collection

from msgspec import Struct

from annotation.drawings import logos, states, trees
from fsm.machines import SiteMachine, arcs_around, has_pynini
from learning.sites.rules import FamilyRules, Mark, TargetRules

SITES_SHOWN = 12


class SiteView(Struct, frozen=True):
    mark: Mark
    logo: logos.Logo
    diagram: states.Diagram  # around its first column


class MachineChoice(Struct, frozen=True):
    number: int
    members: int
    columns: int


class TargetView(Struct, frozen=True):
    learned: TargetRules
    number: int
    tree: trees.Drawing
    machines: list[MachineChoice]  # those that mark the target, largest first
    machine: MachineChoice | None
    sites: list[SiteView]  # on that one, in column order
    more_sites: int  # rarer ones, which are not drawn
    exportable: bool


def view_target(family: FamilyRules, learned: TargetRules, machine: int | None = None) -> TargetView:
    """On the given machine or, if that does not mark the target, on the largest that does."""
    numbers = {mark.machine for rule in learned.rules for mark in rule.marks}
    choices = [
        MachineChoice(number, len(one.members), one.profile.columns)
        for number, one in enumerate(family.machines)
        if number in numbers
    ]
    choices.sort(key=lambda choice: -choice.members)
    chosen = next((choice for choice in choices if choice.number == machine), choices[0] if choices else None)
    marks = _marks(learned, chosen.number) if chosen else []
    sites = [_view_site(family, learned, mark, _columns(learned, marks)) for mark in marks[:SITES_SHOWN]]
    return TargetView(
        learned=learned,
        number=family.targets.index(learned),
        tree=trees.draw_tree(learned.tree),
        machines=choices,
        machine=chosen,
        sites=sorted(sites, key=lambda site: (site.mark.first, site.mark.last)),
        more_sites=len(marks) - len(sites),
        exportable=has_pynini(),
    )


def export_machine(family: FamilyRules, target: int, machine: int) -> bytes | None:
    """An OpenFst file; None if there is no such machine, or no pynini to write it."""
    if target >= len(family.targets) or not has_pynini():
        return None
    columns = _columns(family.targets[target], _marks(family.targets[target], machine))
    return SiteMachine(family.machines[machine].profile, columns).export() if columns else None


def _marks(learned: TargetRules, machine: int) -> list[Mark]:
    """Best supported first. Marks of one pair, or on columns that touch, are joined."""
    marks = (mark for rule in learned.rules for mark in rule.marks if mark.machine == machine)
    joined: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: (mark.first, mark.last, -mark.support)):
        if joined and (mark.first, mark.last) == (joined[-1].first, joined[-1].last):
            continue
        if joined and learned.target.key != "DISULFID" and mark.first <= joined[-1].last + 1:
            before = joined.pop()
            last, support = max(before.last, mark.last), max(before.support, mark.support)
            mark = Mark(machine, before.first, last, "", support)
        joined.append(mark)
    return sorted(joined, key=lambda mark: -mark.support)


def _columns(learned: TargetRules, marks: list[Mark]) -> set[int]:
    if learned.target.key == "DISULFID":
        return {column for mark in marks for column in (mark.first, mark.last)}
    return {column for mark in marks for column in range(mark.first, mark.last + 1)}


def _view_site(family: FamilyRules, learned: TargetRules, mark: Mark, marked: Collection[int]) -> SiteView:
    machine = family.machines[mark.machine]
    logo = logos.draw_logo(machine.frequencies.tolist(), mark.first, mark.last, _columns(learned, [mark]))
    return SiteView(mark, logo, states.draw_states(arcs_around(machine.profile, marked, mark.first)))
