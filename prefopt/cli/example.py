"""The `example` command."""

from importlib import resources


def example() -> None:
    """Print the path of the bundled example, a small MDP. Try: prefopt solve "$(prefopt example)"."""
    print(resources.files("prefopt") / "examples" / "courier.json")
