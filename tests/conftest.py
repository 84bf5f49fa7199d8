import gc

from hypothesis import HealthCheck, settings

gc.set_threshold(50_000)  # the simulators copy many small objects, and no cycles

settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")
