"""A real Dask cluster on the loopback address."""

import contextlib

import pytest


@contextlib.contextmanager
def dask_client(**options):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            **options,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
