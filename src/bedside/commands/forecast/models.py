"""The models that a form offers: those of alert levels, and those of values."""

from bedside.surveillance.forecasters.names import BASELINES, FORECASTERS

_OF_LEVELS = {name: each.description for name, each in FORECASTERS.items()}
_OF_VALUES = {
    "blend": "for values: small neural networks that learn from all the series",
    "trend": "for values: the recent growth, carried on and fading",
}
# The first that is ticked makes the forecast, so the baselines come last.
MODELS = (
    {name: words for name, words in _OF_LEVELS.items() if name not in BASELINES}
    | _OF_VALUES
    | _OF_LEVELS
)
