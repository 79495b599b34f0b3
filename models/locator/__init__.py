"""Find signatures on a page and lift their ink off it."""

from .networks import Locator

__all__ = ["Locator"]
