"""Why a message was decided so, and what other settings would change."""
