from tests.operations.conftest import llm, telegram  # noqa: F401
from tests.support.lab import reticent  # noqa: F401
