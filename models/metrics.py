"""Error rates of a verifier. Higher scores are more like the signer, a score at the threshold is accepted, and
rates are fractions."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rates = NDArray[np.float64]


def error_rates(genuine: ArrayLike, forged: ArrayLike, threshold: float) -> tuple[float, float]:
    """The false-accept and false-reject rates at one threshold."""
    return float(np.mean(np.asarray(forged) >= threshold)), float(np.mean(np.asarray(genuine) < threshold))


def error_curve(genuine: ArrayLike, forged: ArrayLike) -> tuple[Rates, Rates, Rates]:
    """Rising thresholds, from accepting everything to accepting nothing, with the FAR and FRR at each."""
    genuine, forged = np.sort(genuine, axis=None), np.sort(forged, axis=None)
    if not (genuine.size and forged.size):
        raise ValueError("error rates need at least one genuine and one forged score")
    thresholds = np.append(np.union1d(genuine, forged), np.inf)
    far = (forged.size - np.searchsorted(forged, thresholds)) / forged.size
    return thresholds, far, np.searchsorted(genuine, thresholds) / genuine.size


def equal_error_rate(genuine: ArrayLike, forged: ArrayLike) -> float:
    """The rate at which FAR and FRR cross, interpolated between neighbouring thresholds."""
    _, far, frr = error_curve(genuine, forged)
    return float(np.interp(0, frr - far, far))


def share_cleared(genuine: ArrayLike, forged: ArrayLike, far: float) -> float:
    """The share of genuine signatures accepted when at most `far` of the forgeries are."""
    _, fars, frr = error_curve(genuine, forged)
    return float(1 - frr[np.argmax(fars <= far)])


def area_under_curve(genuine: ArrayLike, forged: ArrayLike) -> float:
    """The chance that a genuine signature outscores a forgery; a tie counts half."""
    _, far, frr = error_curve(genuine, forged)
    return float(np.trapezoid(frr - 1, far))
