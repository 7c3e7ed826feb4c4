# Each target's module, and the packages whose coverage guides the fuzzer.
TARGETS = {
    "scenarios": ["reticent.lab.scenarios", "reticent.streams.settings", "reticent.schemas.overrides", "tomllib"],
    "irc": ["reticent.streams.readers"],
    "exports": ["reticent.streams.readers", "reticent.streams.connectors.telegram", "reticent.schemas.codec"],
    "markup": ["reticent.streams.connectors"],
    "replies": ["reticent.processors.reply"],
}
