"""Prometheus metrics. Labels come from fixed sets, never from a request."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("kanwu_requests", "Requests ended.", ["route", "status"], registry=registry)
        self.seconds = Histogram(
            "kanwu_request_seconds",
            "Time from a request's arrival to its end.",
            ["route"],
            buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300),
            registry=registry,
        )
        self.queued = Gauge("kanwu_queued_requests", "Requests waiting or being checked.", registry=registry)
        self.characters = Counter("kanwu_characters", "Characters checked.", registry=registry)
        self.corrections = Counter("kanwu_corrections", "Corrections found.", registry=registry)
