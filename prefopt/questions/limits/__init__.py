"""How long after its time limit does a solve end? This question has only a benchmark."""

from prefopt.questions.question import Question

QUESTION = Question("limits")
