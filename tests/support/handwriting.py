"""Synthetic writers' signatures as scans."""

import numpy as np
from PIL import Image

from inkaudit.models.pen.draw import render_trace
from inkaudit.models.synthetic.writers import Writer


def scan_of(trace, paper=250):
    """Grey, at about 250 dpi."""
    cover = np.pad(render_trace(trace, max(40, round(10 * float(np.ptp(trace.y)))), 3), 20) / 255
    return (paper * (1 - 0.85 * cover)).astype(np.uint8)


def save_samples(folder, seed, genuine, forged):
    """Return the paths of one writer's genuine signatures, and of the forgeries."""
    writer, rng, saved = Writer(seed), np.random.default_rng(seed), {"genuine": [], "forged": []}
    for number, label in enumerate(["genuine"] * genuine + ["forged"] * forged):
        path = folder / f"{seed}-{label}-{number}.png"
        Image.fromarray(scan_of(writer.sign(rng) if label == "genuine" else writer.forge(rng, skill=0))).save(path)
        saved[label].append(str(path))
    return saved["genuine"], saved["forged"]
