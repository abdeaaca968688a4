"""What is a respondent's reward? The command is `elicit`, and its input is a transcript."""

from prefopt.questions.question import Question

QUESTION = Question("elicitation", format="prefopt-elicitation")
