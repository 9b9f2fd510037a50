import itertools
import math

import pytest

from annotation.browsing import tracks
from annotation.browsing.reports import submitted_report
from annotation.drawings import logos, states, trees
from annotation.results.submissions import Result
from fsm.alphabet import LETTERS, STANDARD, encode
from fsm.machines import arcs_around
from fsm.profile import Profile
from learning.annotations import Annotation, Site, Status
from learning.c45 import Attribute, Node
from learning.proteins import Protein


def column(**shares):
    return [shares.get(letter, 0) for letter in LETTERS[:STANDARD]]


def report_of(*places):
    sites = tuple(Site(feature, start, end, "", "", "", "", 0.9) for feature, start, end in places)
    annotation = Annotation("query", Status.PREDICTED, sites)
    return submitted_report(Result(Protein("query", "MCKVLAAGHCTE"), annotation, None))


def test_a_stack_is_as_high_as_its_information():
    frequencies = [column(H=1), column(D=0.75, E=0.25), [0.05] * STANDARD]
    conserved, mixed, random = logos.draw_logo(frequencies, 0, 0, {0}).stacks
    bits = [
        [letter.stretch * logos.CAPITAL / logos.HEIGHT * math.log2(20) for letter in stack.letters]
        for stack in (conserved, mixed)
    ]
    # log2(20) is 4.32, and the entropy of 3:1 is 0.81.
    assert bits == [pytest.approx([4.32], abs=0.01), pytest.approx([0.88, 2.63], abs=0.01)]
    assert [letter.residue for letter in mixed.letters] == ["E", "D"]
    assert random.letters == []


def test_the_logo_of_a_distant_pair_leaves_out_what_lies_between():
    logo = logos.draw_logo([column(C=1)] * 100, 2, 97, {2, 97})
    assert [stack.column for stack in logo.stacks] == [*range(1, 11), *range(91, 101)]
    assert [stack.column for stack in logo.stacks if stack.site] == [3, 98]
    assert logo.breaks == [10 * logos.COLUMN]


def test_no_two_nodes_of_a_tree_overlap():
    length = Node(
        5, 5, attribute=Attribute("length", ()), threshold=80, children=(Node(0, 5), Node(5, 0, True))
    )
    tree = Node(14, 5, attribute=Attribute("PF99999"), children=(length, Node(9, 0, True)))
    drawing = trees.draw_tree(tree)
    assert sorted(branch.label for branch in drawing.branches) == ["<= 80", "> 80", "no", "yes"]
    assert len(drawing.boxes) == 5
    for one, other in itertools.combinations(drawing.boxes, 2):
        assert abs(one.x - other.x) >= trees.WIDTH or abs(one.y - other.y) >= trees.HEIGHT
    assert max(box.x for box in drawing.boxes) + trees.WIDTH == drawing.width


def test_a_state_diagram_marks_the_site_with_its_blosum_costs():
    diagram = states.draw_states(arcs_around(Profile.of_sequence(encode("AAAWAAA")), {3}, 3))
    (site,) = (arrow for arrow in diagram.arrows if arrow.kind == "site")
    assert [label.text for label in site.labels] == ["W:W*/-11", "Y:Y*/-2", "F:F*/-1"]
    assert [state.name for state in diagram.states if state.kind == "aligned"] == list("123456")


def test_overlapping_sites_get_lanes_of_their_own(db):
    (track,) = tracks.lay_out(report_of(("BINDING", 2, 6), ("BINDING", 6, 6), ("BINDING", 7, 9)))
    assert (track.lanes, [mark.lane for mark in track.marks]) == (2, [0, 1, 0])


def test_the_sequence_picks_out_only_the_ends_of_a_bond(db):
    first, second = tracks.blocks(report_of(("DISULFID", 2, 10), ("REGION", 1, 12)))
    assert first.runs == [("M", False), ("C", True), ("KVLAAGH", False), ("C", True)]
    assert (second.end, second.runs) == (12, [("TE", False)])
