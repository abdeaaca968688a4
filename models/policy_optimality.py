"""Policy optimality in sequence form, as a Pyomo LP.

plan[h] is the product of a policy's own probabilities along the steps h, and chance(τ) is that of the MDP's. So the
policy gives trajectory τ the probability chance(τ) · plan[τ]. With d the distribution of the policy being judged:

    maximise    Σ move[σ, τ] over σ strictly worse than τ
    subject to  Σ_a plan[h, (s, a)] = plan[h]             for each history h and next state s,  plan[()] = 1
                Σ_τ move[σ, τ] = d[σ]                     for each σ, over the τ at least as good
                Σ_σ move[σ, τ] = chance(τ) · plan[τ]      for each τ
                plan, move ≥ 0

The policy is optimal exactly when the maximum is 0. Every feasible trajectory must be named.
"""

import pyomo.environ as pyo
from pyomo.contrib.solver.common.factory import SolverFactory

from prefopt import Instance, Policy, policy_optimality
from prefopt.generators import gridworld


def build(instance: Instance, policy: str | Policy) -> pyo.ConcreteModel:
    mdp, order, own = instance.mdp, instance.order, instance.distribution(policy)
    named = list(instance.trajectories.items())
    moves = {name: tuple(step for step in steps if len(step) == 2) for name, steps in named}
    prefixes = dict.fromkeys(steps[:length] for steps in moves.values() for length in range(len(steps) + 1))
    number = {prefix: index for index, prefix in enumerate(prefixes)}
    uniform = mdp.distribution(Policy({s: dict.fromkeys(mdp.actions, f"1/{len(mdp.actions)}") for s in mdp.states}))
    relation = {
        (i, j): order.compare(high, low) for i, (low, _) in enumerate(named) for j, (high, _) in enumerate(named)
    }

    model = pyo.ConcreteModel()
    model.plan = pyo.Var(range(len(number)), domain=pyo.NonNegativeReals)
    model.move = pyo.Var(
        [pair for pair in relation if relation[pair] in ("better", "tied")], domain=pyo.NonNegativeReals
    )
    model.rules = pyo.ConstraintList()
    model.rules.add(model.plan[number[()]] == 1)
    for history, state in dict.fromkeys((prefix[:-1], prefix[-1][0]) for prefix in prefixes if prefix):
        choices = (model.plan[number[(*history, (state, action))]] for action in mdp.actions)
        model.rules.add(sum(choices) == model.plan[number[history]])
    for index, (name, steps) in enumerate(named):
        chance = uniform[steps] * len(mdp.actions) ** len(moves[name])
        model.rules.add(sum(model.move[index, :]) == float(own[name]))
        model.rules.add(sum(model.move[:, index]) == float(chance) * model.plan[number[moves[name]]])
    gain = sum(move for pair, move in model.move.items() if relation[pair] == "better")
    model.objective = pyo.Objective(expr=gain, sense=pyo.maximize)
    return model


if __name__ == "__main__":
    instance = gridworld(width=3, height=2, horizon=3)
    for name in instance.policies:
        gain = SolverFactory("highs").solve(build(instance, name)).incumbent_objective
        assert (gain < 1e-7) == policy_optimality(instance, name).optimal
        print(f"{name}: probability {gain:.3f} can be moved to something better, and the package agrees")
