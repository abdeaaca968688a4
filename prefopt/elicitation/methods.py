"""The methods of elicitation. A new one takes a class that follows `session.protocols`, and an entry here."""

from dataclasses import dataclass

from prefopt.methods import Method, Methods


@dataclass(frozen=True, kw_only=True)
class ElicitationMethod(Method):
    """`path` names a class that is built from `Settings`.

    A `noisy` method takes epsilon and delta, and any other takes answers to be consistent. `options` are those of
    "slack", "audit" and "known" that it uses. Without a budget, a `capped` method stops at a multiple of its
    forecast.
    `size_check` is the "module:name" of a function that refuses a `Space` which is too large for this method alone.
    """

    noisy: bool
    options: tuple[str, ...] = ()
    capped: bool = False
    size_check: str | None = None


METHODS = {
    "planned": ElicitationMethod(
        "prefopt.elicitation.noisy.planned:Planned",
        noisy=True,
        capped=True,
        size_check="prefopt.elicitation.noisy.planned:require_plannable",
    ),
    "anytime": ElicitationMethod("prefopt.elicitation.noisy.anytime:Anytime", noisy=True, capped=True),
    "sere": ElicitationMethod("prefopt.elicitation.bases.sere:Sere", noisy=True, options=("slack",)),
    "guided": ElicitationMethod(
        "prefopt.elicitation.consistent.guided:Guided",
        noisy=False,
        options=("audit", "known"),
        size_check="prefopt.elicitation.consistent.guided:require_guidable",
    ),
    "stagewise": ElicitationMethod("prefopt.elicitation.consistent.sorting:Stagewise", noisy=False),
    "offline": ElicitationMethod("prefopt.elicitation.consistent.sorting:Offline", noisy=False),
}
DEFAULT_METHOD = next(iter(METHODS))
NOISY_METHODS = Methods(**{name: method for name, method in METHODS.items() if method.noisy})
EXACT_METHODS = Methods(**{name: method for name, method in METHODS.items() if not method.noisy})


def methods_with(option: str) -> list[str]:
    """The names of the methods that use this option."""
    return [name for name, method in METHODS.items() if option in method.options]


def describe_methods() -> str:
    """For the help of `--method`."""
    noisy, exact = ", ".join(NOISY_METHODS), ", ".join(EXACT_METHODS)
    return f"For noisy answers: {noisy}. For consistent ones: {exact}. Default: {DEFAULT_METHOD}."
