"""Which comparisons say most about a reward? This question has only a benchmark."""

from prefopt.questions.question import Question

QUESTION = Question("basis")
