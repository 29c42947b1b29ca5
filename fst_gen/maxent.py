"""Maximum entropy by Newton's method: the least change to a choice that meets some averages."""

from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Floats

_MAX_STEPS = 200


@dataclass(frozen=True)
class Tilt:
    """Each option's probability is in proportion to exp(base + θ · its features)."""

    theta: Floats  # [features]
    probs: Floats  # [choices, options]
    means: Floats  # [features]: what is left of each, averaged over the choices
    curvature: Floats  # [features, features]: how the means change with θ, the penalty included


def tilt(
    features: Floats, base: Floats | float = 0, theta: Floats | None = None, penalty: float = 0
) -> Tilt:
    """The θ under which `features` [choices, options, features] average 0, starting from `theta`.

    The penalty is on θ²/2 + θ⁴/4. It keeps θ finite where an average of 0 is out of reach.
    """
    theta = np.zeros(features.shape[2]) if theta is None else theta
    enough = np.finfo(features.dtype).eps * 50  # a smaller gain would be lost in rounding

    def objective(theta: Floats) -> tuple[float, Floats]:
        scores = features @ theta.astype(features.dtype) + base
        top = scores.max(axis=1, keepdims=True)
        weights = np.exp(scores - top)
        total = weights.sum(axis=1, keepdims=True)
        fine = penalty * (theta**2 / 2 + theta**4 / 4).sum()
        return float((top + np.log(total)).mean(dtype=float) + fine), weights / total

    value, probs = objective(theta)
    for _ in range(_MAX_STEPS):
        of_choice = np.einsum("co,cof->cf", probs, features)
        means = of_choice.mean(axis=0, dtype=float)
        spread = (features - of_choice[:, None]) * np.sqrt(probs)[..., None]
        spread = spread.reshape(-1, len(theta))
        curvature = spread.T @ spread / len(features) + np.diag(penalty * (1 + 3 * theta**2) + 1e-9)
        gradient = means + penalty * (theta + theta**3)
        move = np.linalg.solve(curvature, gradient)
        if gradient @ move < enough:
            break
        while (trial := objective(theta - move))[0] >= value and gradient @ move > enough:
            move /= 2
        if trial[0] >= value:
            break
        theta, (value, probs) = theta - move, trial
    return Tilt(theta, probs, means, curvature)
