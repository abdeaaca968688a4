"""A fitted reward, as saved."""

from prefopt.questions.optimality.record import SavedVerdict
from prefopt.questions.reward_claims import SavedForm
from prefopt.questions.saved import Count, Item, ItemPair, SavedRecord, SavedWrongPair, StatusText, StoppedText


class SavedLoss(SavedRecord):
    status: StatusText
    stopped: StoppedText
    lower: float
    upper: float
    regret: float | None
    regret_bound: float
    range_bound: float
    span_bound: float
    eta_bound: float
    paper_bound: float
    eta: float


class SavedMultiplier(SavedRecord):
    better: Item
    worse: Item
    value: float


class SavedUnlisted(SavedRecord):
    log10_trajectories: float
    mean_lower: float
    returns: dict[Item, list[float]]
    lowest: dict[Item, list[float]]
    highest: dict[Item, list[float]]
    proving_utility: dict[Item, list[float]] | None = None


class Saved(SavedForm):
    status: StatusText
    stopped: StoppedText
    # Summed over a monitor's trajectories, these can be past the range of floats.
    eta: float | None
    lower: float | None
    unlisted: SavedUnlisted | None = None
    min_gap: float | None
    realizer_source: str
    objectives: Count
    kept: float | None = None
    mean_error: float | None = None
    multipliers: list[list[SavedMultiplier]] | None = None
    offset: list[float]
    utility: dict[Item, list[float]]
    constant: bool
    rank_agreement: float | None
    wrong_count: Count | None
    wrong: list[SavedWrongPair]
    unvisited: list[list[Count]]
    indistinguishable: list[ItemPair]
    unnamed: Count
    policy: SavedVerdict | None
    loss: SavedLoss | None
