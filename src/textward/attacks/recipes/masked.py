"""More attacks."""

from textward.attacks.recipe import Recipe

RECIPES: tuple[Recipe, ...] = ()
