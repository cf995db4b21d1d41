"""The figures that Jardim et al. print. Cluster tables give each action's share in percent."""

from dataclasses import dataclass

SEGMENTATION_ACCURACY = (94.23, 89.66, 73.55, 89.44, 76.31, 75.03)  # table 1, by sequence

ACTION_COUNTS = {
    "right punch": 48,
    "left punch": 36,
    "front right kick": 48,
    "side right kick": 60,
    "front left kick": 36,
    "side left kick": 72,
    "back fist": 48,
    "elbow strike": 12,
}
"""In all 72 recordings. Sequence 1 has twelve of each of its five actions."""


@dataclass(frozen=True)
class ClusterTable:
    """One of the paper's tables: for each action, its percentage in each cluster."""

    number: int
    title: str
    features: str
    first_sequence_only: bool
    shares: dict[str, tuple[float, ...]]


def _first_sequence(*rows: tuple[float, ...]) -> dict[str, tuple[float, ...]]:
    actions = ("right punch", "left punch", "front right kick", "side right kick", "side left kick")
    return dict(zip(actions, rows, strict=True))


CLUSTER_TABLES = (
    ClusterTable(
        2,
        "Sequence 1, mean speed",
        "speed",
        True,
        _first_sequence(
            (8.33, 91.67, 0, 0, 0),
            (0, 0, 0, 100, 0),
            (91.67, 0, 8.33, 0, 0),
            (33.33, 0, 66.67, 0, 0),
            (8.33, 8.33, 0, 0, 83.33),
        ),
    ),
    ClusterTable(
        3,
        "Sequence 1, speed and angles",
        "speed+angles",
        True,
        _first_sequence(
            (0, 0, 0, 100, 0),
            (0, 0, 0, 100, 0),
            (100, 0, 0, 0, 0),
            (100, 0, 0, 0, 0),
            (0, 16.67, 50, 0, 33.33),
        ),
    ),
    ClusterTable(
        4,
        "Upper body, speed and angles",
        "speed+angles",
        False,
        {
            "right punch": (2.08, 97.92),
            "left punch": (91.67, 8.33),
            "back fist": (2.08, 97.92),
            "elbow strike": (16.67, 83.33),
        },
    ),
    ClusterTable(
        5,
        "Sequence 1, angles",
        "angles",
        True,
        _first_sequence(
            (0, 0, 0, 75, 25),
            (0, 0, 0, 0, 100),
            (50, 0, 25, 0, 25),
            (58.33, 0, 41.67, 0, 0),
            (0, 25, 50, 0, 25),
        ),
    ),
    ClusterTable(
        6,
        "All sequences, mean speed",
        "speed",
        False,
        {
            "right punch": (2.08, 4.17, 0, 2.08, 0, 2.08, 75, 14.58),
            "left punch": (0, 0, 2.78, 0, 88.89, 2.78, 2.78, 2.78),
            "front right kick": (0, 0, 93.75, 0, 0, 4.17, 0, 2.08),
            "side right kick": (5, 0, 50, 0, 0, 45, 0, 0),
            "front left kick": (5.56, 0, 2.78, 86.11, 0, 0, 0, 5.56),
            "side left kick": (36.11, 0, 0, 38.89, 1.39, 2.78, 2.78, 18.06),
            "back fist": (0, 52.08, 0, 0, 2.08, 0, 45.83, 0),
            "elbow strike": (8.33, 16.67, 0, 0, 25, 0, 33.33, 16.67),
        },
    ),
)
