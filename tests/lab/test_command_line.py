import subprocess
import sys
import tomllib

from tests.support.lab import EXAMPLES


def test_the_package_runs_as_a_module_and_gives_the_projects_version():
    version = tomllib.loads((EXAMPLES.parent / "pyproject.toml").read_text())["project"]["version"]
    done = subprocess.run([sys.executable, "-m", "reticent", "--version"], capture_output=True, text=True, check=True)
    assert done.stdout == f"reticent {version}\n"


def test_the_short_option_gives_help_too(reticent):
    assert "--shadow" in reticent("replay", "-h").stdout
