import tomllib

from tests.support.lab import EXAMPLES


def test_the_version_is_the_projects(reticent):
    version = tomllib.loads((EXAMPLES.parent / "pyproject.toml").read_text())["project"]["version"]
    assert reticent("--version").stdout == f"reticent {version}\n"


def test_the_short_option_gives_help_too(reticent):
    assert "--shadow" in reticent("replay", "-h").stdout
