"""Named bundles of settings, by the key that chooses them."""

from reticent.schemas.fields import Overrides

PRESETS: dict[str, dict[str, Overrides]] = {
    "preset": {
        "quiet": {
            "cooldown.seconds": 60,
            "cooldown.hurry": False,
            "share.max": 0.3,
            "share.inferred_max": 0.2,
            "routing.confidence": 0.8,
            "chain.max_answers": 3,
            "reaction.per_minute": 1,
            "unasked.enabled": False,
        },
        "normal": {},
        "lively": {
            "cooldown.seconds": 4,
            "cooldown.stretch": 4,
            "cooldown.hurry": True,
            "share.inferred_max": 0.5,
            "routing.confidence": 0.4,
            "chain.max_answers": 10,
            "reaction.per_minute": 6,
        },
    },
    "affect.preset": {
        "balanced": {},
        "warm": {"affect.S0": (6.0, 4.5, 5.5, 1.5, 6.0, 4.5)},
        "stoic": {"affect.S0": (5.0, 3.5, 7.0, 1.5, 4.0, 3.0), "affect.L": (0.5,) * 6, "affect.R": (0.5,) * 5},
        "spirited": {"affect.S0": (6.0, 6.5, 6.5, 2.0, 5.0, 6.0), "affect.background_weight": 0.2},
    },
}
