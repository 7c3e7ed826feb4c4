from hypothesis import HealthCheck, settings

from tests.support.kafka import broker  # noqa: F401

settings.register_profile("steady", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("steady")
