import numpy as np
import pytest
from sklearn.metrics import adjusted_mutual_info_score, f1_score

from kinewarp import Segment
from kinewarp.core.segments import segments_from_frames
from kinewarp.evaluation.frame_metrics import (
    adjusted_mutual_information,
    frame_f1,
    frame_f1_by_label,
    matched_f1,
)


def test_frame_scores_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    true = random.choice(["", "a", "b", "c"], (3, 40)).repeat(5, axis=1)
    given = np.where(random.random(true.shape) < 0.4, random.choice(["", "a", "d"], (3, 200)), true)
    found, truth = ([segments_from_frames(row) for row in side] for side in (given, true))
    expected = f1_score(true.ravel(), given.ravel(), labels=["a", "b", "c"], average="macro")
    assert frame_f1(found, truth) == pytest.approx(expected)
    marked = true != ""
    expected = adjusted_mutual_info_score(true[marked], given[marked])
    assert adjusted_mutual_information(found, truth) == pytest.approx(expected)


def test_matching_gives_each_label_one_group():
    truth = [[Segment(0, 10, "walk"), Segment(10, 30, "sit")], []]
    found = [[Segment(0, 10, "x"), Segment(10, 25, "y"), Segment(25, 30, "z")], []]
    assert matched_f1(found, truth) == pytest.approx((1 + 30 / 35) / 2)


def test_only_the_scored_spans_count():
    truth = [[Segment(0, 10, "walk"), Segment(10, 20, "nothing")]]
    found = [[Segment(0, 15, "walk"), Segment(50, 90, "walk")]]
    assert frame_f1_by_label(found, truth, scored=truth) == {"walk": 20 / 25}
    assert frame_f1_by_label(found, truth) == {"walk": 20 / 65}
