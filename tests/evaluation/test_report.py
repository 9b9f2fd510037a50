import json
import random
import subprocess
import sys

import msgspec
import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from learning.evaluation.report import evaluate, summarise
from learning.evaluation.scoring import Scorer
from learning.evaluation.summary import Counts, Summary, with_figures
from learning.evaluation.tally import LISTED, Scope, Tally
from learning.proteins import Target
from learning.sites.settings import Settings
from tests.evaluation.held_out import KEYS, curated, held_out, random_run, site

RULES = Settings(method="rules")
DONOR = Target("ACT_SITE", "Proton donor")


def methods(batch, key="ACT_SITE", settings=RULES):
    return evaluate(batch, settings).feature(key).methods


def test_figures_follow_from_the_counts():
    counts = Counts(tp=6, fp=2, fn=4, tn=38)
    assert (counts.precision, counts.recall, counts.false_positive_rate) == (0.75, 0.6, 0.05)
    assert counts.f1 == pytest.approx(2 / 3)
    assert Counts(fn=3).precision is None


def test_tree_locator_and_both_are_counted_apart():
    donor, yes = [curated("ACT_SITE", 5, label="Proton donor")], [(DONOR, 0.9)]
    batch = [
        held_out(donor, [site("ACT_SITE", 5, label="Proton donor")], trees=yes),
        held_out(donor, [site("ACT_SITE", 6, label="Proton donor")], trees=yes),  # misplaced
        held_out([], [site("ACT_SITE", 5, label="Proton donor")], trees=yes),  # the tree is wrong
        held_out([], trees=[(DONOR, 0.0)]),
        held_out(donor, trees=[(DONOR, 0.5)]),  # below the threshold
        held_out(donor),  # no family covers it
    ]
    scores = methods(batch)
    assert scores["tree"].counts == Counts(tp=2, fp=1, fn=2, tn=1)
    assert scores["locator"].counts == Counts(tp=1, fp=1, fn=1, tn=197)  # two proteins of 100 residues
    assert scores["rules"].counts == Counts(tp=1, fp=2, fn=3, tn=594)
    assert scores["tree"].curve.at(0.5) == Counts(tp=3, fp=1, fn=1, tn=1)
    assert scores["tree"].curve.at(0.0) == Counts(tp=3, fp=1, fn=1, tn=1)  # a score of 0 is always "no"
    assert scores["locator"].curve.at(0.5) == Counts(tp=1, fp=1, fn=2, tn=296)
    (target,) = evaluate(batch, RULES).targets
    assert target.methods == {name: score.counts for name, score in scores.items()}


def test_ranges_count_by_residue_with_the_best_score_and_disulfides_by_pair():
    protein = held_out(
        [curated("BINDING", 3, 6, "ATP"), curated("DISULFID", 2, 10), curated("DISULFID", 12, 20)],
        [
            site("BINDING", 5, 8, "ATP", score=0.8),
            site("BINDING", 4, 5, "GTP", score=0.4),
            site("DISULFID", 2, 10),
            site("DISULFID", 12, 22),
        ],
    )
    assert methods([protein], "BINDING")["rules"].counts == Counts(2, 2, 2, 94)
    assert methods([protein], "BINDING")["rules"].curve.at(0.4) == Counts(3, 2, 1, 94)
    assert methods([protein], "DISULFID")["rules"].counts == Counts(1, 1, 1, 207)  # 20 cysteines, 210 pairs


def test_a_feature_that_the_source_is_silent_about_is_not_scored():
    silent = held_out(rules=[site("DISULFID", 2, 10)], known_keys=("ACT_SITE",))
    assert evaluate([silent], RULES).feature("DISULFID") is None


def test_fragments_are_not_scored():
    summary = evaluate(
        [held_out([curated("ACT_SITE", 5)], fragment=fragment) for fragment in (True, False)], RULES
    )
    assert (summary.proteins, summary.feature("ACT_SITE").methods["rules"].counts.fn) == (1, 1)


def test_a_wrong_role_is_a_right_position_but_a_wrong_target():
    protein = held_out(
        [curated("ACT_SITE", 5, label="Proton donor"), curated("ACT_SITE", 9, label="Nucleophile; for X")],
        [site("ACT_SITE", 5, label="Proton acceptor"), site("ACT_SITE", 9, label="Nucleophile")],
    )
    summary = evaluate([protein], RULES)
    score = summary.feature("ACT_SITE").methods["rules"]
    assert (score.counts.recall, score.label_accuracy) == (1, 0.5)
    assert {str(row.target): row.methods["rules"].tp for row in summary.targets} == {
        "ACT_SITE Nucleophile": 1,
        "ACT_SITE Proton donor": 0,
    }


def test_sites_without_experiment_count_neither_for_nor_against_the_experimental_figures():
    features = [curated("ACT_SITE", at, experimental=at < 3) for at in (1, 2, 3, 4)]
    batch = [
        held_out(features, [site("ACT_SITE", at) for at in (1, 3, 9)]),
        held_out([], [site("ACT_SITE", 1)]),
    ]
    assert methods(batch)["rules"].experimental == Counts(1, 1, 1)


def test_the_mean_over_large_families_weighs_them_alike():
    def members(family, count, found):
        sites = [site("ACT_SITE", 5)] * found
        return [held_out([curated("ACT_SITE", 5)], sites, interpro=(family,), identity=0.5)] * count

    score = methods(members("A", 150, True) + members("B", 50, False) + members("C", 49, False))["rules"]
    assert score.counts.recall == 150 / 249
    assert score.large_families.recall == 0.75
    assert (score.family_mean.families, score.family_mean.recall, score.family_mean.precision) == (2, 0.5, 1)
    assert score.by_identity["50-70%"] == Counts(150, 0, 99)


def test_calibration_error_is_the_weighted_gap_between_score_and_truth():
    sites = [site("ACT_SITE", at, score=score) for at, score in enumerate([0.95] * 4 + [0.2, 0.05], 1)]
    protein = held_out([curated("ACT_SITE", at) for at in (1, 2, 3)], combined=sites)
    feature = evaluate([protein], Settings()).feature("ACT_SITE")
    assert feature.calibration_error == pytest.approx((4 * (0.95 - 0.75) + 0.2) / 5)
    assert feature.threshold == 0.5


def test_intervals_agree_with_a_plain_bootstrap_over_groups():
    found = np.random.default_rng(1).random(200) < 0.7
    batch = [
        held_out([curated("ACT_SITE", 5)], [site("ACT_SITE", 5)] * int(hit), group=str(group))
        for group, hit in enumerate(found)
        for _ in range(3)  # copies within a group add no certainty
    ]
    plain = np.random.default_rng(2).choice(found, (4000, 200)).mean(axis=1)
    intervals = methods(batch)["rules"].intervals
    recall = intervals["recall"]
    assert [recall.low, recall.high] == pytest.approx(np.quantile(plain, [0.025, 0.975]), abs=0.012)
    assert intervals["f1_gain"] == intervals["f1"]  # the best hit found nothing


def test_a_few_clusters_give_no_interval():
    batch = [held_out([curated("ACT_SITE", 5)], [site("ACT_SITE", 5)], group=group) for group in "abc" * 50]
    assert methods(batch)["rules"].intervals == {}


def test_the_gain_over_an_equal_best_hit_is_zero_in_every_replicate():
    batch = [msgspec.structs.replace(one, best_hit=one.combined, thresholds=dict.fromkeys(KEYS, 0.0))
             for one in random_run(0)]  # fmt: skip
    gain = methods(batch, settings=Settings(features=KEYS))["combined"].intervals["f1_gain"]
    assert (gain.low, gain.value, gain.high) == (0, 0, 0)


@pytest.mark.parametrize("seed", range(3))
def test_batches_add_up_to_the_whole_in_any_order(seed):
    batch = random_run(seed)
    whole = evaluate(batch, Settings())
    random.Random(seed).shuffle(batch)
    scope, total = Scope.of((one.protein for one in batch), Settings()), Tally()
    for start in range(0, len(batch), 17):
        total.merge(Scorer(scope).score(batch[start : start + 17]))
        total = msgspec.msgpack.decode(msgspec.msgpack.encode(total), type=Tally)
    assert summarise(total, scope) == whole
    assert msgspec.json.decode(msgspec.json.encode(whole), type=Summary) == whole


@pytest.mark.parametrize("threshold", [0.0, 0.29, 0.57, 1.0])
def test_curves_agree_with_scikit_learn(threshold):
    batch, truth, said = random_run(5), [], []
    for one in batch:
        for residue in range(1, 101):
            truth.append(
                any(f.key == "BINDING" and f.start <= residue <= f.end for f in one.protein.features)
            )
            sites = (s for s in one.combined.sites if s.feature == "BINDING" and s.score >= threshold)
            said.append(any(s.start <= residue <= s.end for s in sites))
    tn, fp, fn, tp = confusion_matrix(truth, said).ravel()
    assert methods(batch, "BINDING", Settings())["combined"].curve.at(threshold) == Counts(tp, fp, fn, tn)


def test_a_targets_curve_passes_through_its_counts():
    batch = random_run(6)
    scope = Scope.of((one.protein for one in batch), Settings())
    targets = summarise(Scorer(scope).score(batch), scope, target_curves=True).targets
    assert len(targets) == 7
    for score in targets:
        for method, threshold in (("tree", 0.7), ("locator", 0.7), ("rules", 0.7), ("combined", 0.5)):
            assert score.curves[method].at(threshold) == score.methods[method]


def test_a_summary_lists_a_bounded_number_of_families_and_targets():
    batch = [held_out([curated("SITE", 5, label=f"Role {n}")], interpro=(f"IPR{n}",)) for n in range(300)]
    summary = evaluate(batch, RULES)
    assert len(summary.families) == len(summary.targets) == LISTED
    assert with_figures(summary)["features"][0]["methods"]["rules"]["counts"]["recall"] == 0


@pytest.mark.parametrize("seed", range(3))
def test_counts_agree_with_the_independent_scorer(seed, real_data, tmp_path):
    batch = random_run(seed)
    truth, predictions = [], []
    for one in batch:
        name, known = one.protein.accession, one.protein.known_keys
        truth += [(name, key, "", "", "", "") for key in KEYS if key in known]
        truth += [
            (name, f.key, f.start, f.end, f.description, f.ligand)
            for f in one.protein.features
            if f.key in known
        ]
        predictions += [
            (name, s.feature, s.start, s.end, s.description, s.ligand)
            for s in one.combined.sites
            if s.score >= 0.5
        ]
    header = ("protein", "feature", "start", "end", "description", "ligand")
    for name, rows in (("truth", truth), ("predictions", predictions)):
        (tmp_path / name).write_text("".join("\t".join(map(str, row)) + "\n" for row in [header, *rows]))
    scorer = real_data.parent / "tools" / "score-sites"
    expected = json.loads(
        subprocess.check_output([sys.executable, scorer, "truth", "predictions", "--json"], cwd=tmp_path)
    )
    for key in KEYS:
        score = methods(batch, key, Settings())["combined"]
        assert (score.counts.fp, score.counts.fn) == (
            expected[key]["false_positives"],
            expected[key]["false_negatives"],
        )
        assert score.counts.f1 == expected[key]["f1"]
        assert score.label_accuracy == pytest.approx(expected[key].get("label"), abs=1e-6)
