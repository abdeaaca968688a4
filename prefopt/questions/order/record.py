"""An order's description, as saved."""

from prefopt.questions.saved import Count, Item, SavedRecord


class Saved(SavedRecord):
    items: Count
    classes: Count
    covers: Count
    width: Count
    height: Count
    unasked: Count
    undecided: Count
    maximal: list[Item]
    antichain: list[Item]
    ties: list[list[Item]]
