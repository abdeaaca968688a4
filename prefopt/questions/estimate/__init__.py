"""Which Bradley-Terry strengths, or which reward, fit the votes that are already in?"""

from prefopt.questions.question import Question

QUESTION = Question("estimate", format="prefopt-estimate", format_version=2)
