"""The networks that casework offers, and how much each is trained."""

from dataclasses import dataclass, replace

from ...schemas.errors import UsageError


@dataclass(frozen=True, slots=True)
class Recipe:
    """Lengths are pixels of a signature scaled so that its ink's radius of gyration is `spread`.

    `blocks` are drawn afresh for each epoch, half of them genuine; `voters` are drawn from each questioned
    signature. `None` takes them all. `weights` is a hub name or a folder; for `fast`, a model folder. With
    `greys` the network sees the scan, and otherwise the denoised ink.
    """

    network: str
    window: int
    stride: int
    spread: float
    weights: str | None
    blocks: int | None
    voters: int | None
    epochs: int
    learning_rate: float
    greys: bool = True
    sgd: bool = False

    def as_published(self) -> "Recipe":
        """Grey scans, every block, and the paper's optimiser."""
        return replace(self, blocks=None, voters=None, learning_rate=1e-4, greys=True, sgd=True)


# A spread of 225 pixels is an ordinary signature at the paper's 400 dpi.
RECIPES = {
    "fast": Recipe("fast", 96, 8, 110, None, blocks=1600, voters=300, epochs=2, learning_rate=1e-4, greys=False),
    "inception_v3": Recipe(
        "inception_v3", 299, 20, 225, "timm/inception_v3.tv_in1k", blocks=1600, voters=120, epochs=2, learning_rate=1e-5
    ),
    "vgg19": Recipe("vgg19", 224, 20, 225, "timm/vgg19.tv_in1k", blocks=1600, voters=120, epochs=2, learning_rate=1e-5),
}


def recipe_for(
    network: str = "fast",
    *,
    paper: bool = False,
    weights: str | None = None,
    blocks: int | None = None,
    epochs: int | None = None,
    greys: bool | None = None,
) -> Recipe:
    if network not in RECIPES:
        raise UsageError(f"There is no network {network!r}. Choose from {', '.join(RECIPES)}.")
    recipe = RECIPES[network].as_published() if paper else RECIPES[network]
    chosen = {"weights": weights, "blocks": blocks, "epochs": epochs, "greys": greys}
    return replace(recipe, **{name: value for name, value in chosen.items() if value is not None})
