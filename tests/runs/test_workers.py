"""The scheduling alone, with a stand-in explainer that can be told to misbehave."""

import os
import threading
import time
from itertools import count, islice
from types import SimpleNamespace

import pandas as pd
import pytest

from ifonly.explaining.results import Result
from ifonly.explaining.workers import explain_in_workers
from ifonly.ir.diagnostics import DataError, Diagnostic, IfonlyError, ModelError


def stand_in():
    # A local class is pickled by value, so workers need not import the tests.
    class StandIn:
        policy = SimpleNamespace(id_column="order")
        calls = 0

        def provenance(self):
            return {}

        def explain_batch(self, frame, first_row):
            self.calls += 1
            for order in frame["order"]:
                if order == "slow":
                    time.sleep(0.2)
                elif order == "raise":
                    raise ModelError(Diagnostic("model-failed", "the model failed", ""))
                elif order == "refuse":
                    raise DataError(Diagnostic("missing-column", "a column is missing", ""))
                elif order == "die":
                    # Dask may not restart a worker that dies while it is still starting.
                    time.sleep(0.5)
                    os._exit(1)
                elif os.path.isabs(order) and os.path.exists(order):
                    os.remove(order)
                    os._exit(1)
            seen = {"pid": os.getpid(), "calls": self.calls}
            seen["threads"] = os.environ.get("MKL_NUM_THREADS")
            return [
                Result(row, order, "optimal", original=seen)
                for row, order in enumerate(frame["order"], first_row)
            ]

    return StandIn()


def explain(orders, **how):
    return list(explain_in_workers(stand_in(), [(0, pd.DataFrame({"order": orders}))], {}, **how))


def invalid_rows(results):
    assert [result.row for result in results] == list(range(len(results)))
    return [result.row for result in results if result.status == "invalid"]


def test_workers_keep_the_order_their_explainer_and_one_thread_each(monkeypatch):
    monkeypatch.setenv("MKL_NUM_THREADS", "64")

    results = explain(["slow", *["fine"] * 600], jobs=2)

    assert (len(results), invalid_rows(results)) == (601, [])
    assert os.getpid() not in {result.original["pid"] for result in results}
    assert max(result.original["calls"] for result in results) > 5
    assert {result.original["threads"] for result in results} == {"1"}


def test_an_endless_input_is_read_only_a_little_ahead():
    starts = count(0, 100)
    frames = ((start, pd.DataFrame({"order": ["fine"] * 100})) for start in starts)

    results = explain_in_workers(stand_in(), frames, {}, jobs=2)
    worker = [result.original["pid"] for result in islice(results, 10_000)][-1]
    results.close()

    assert next(starts) < 15_000
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


@pytest.mark.parametrize("place", [0, 40])
def test_a_row_on_which_the_model_fails_does_not_lose_the_rest(place):
    orders = ["fine"] * 60
    orders[place] = "raise"

    results = explain(orders)

    assert (len(results), invalid_rows(results)) == (60, [place])
    assert (results[place].id, results[place].message) == ("raise", "the model failed")


@pytest.mark.parametrize("rows", [1, 500])
def test_a_model_that_fails_on_every_row_is_an_error(rows):
    with pytest.raises(ModelError, match="the model failed"):
        explain(["raise"] * rows)


def test_a_mistake_that_is_not_a_rows_own_stops_the_run():
    with pytest.raises(DataError, match="a column is missing"):
        explain(["fine", "refuse"], jobs=2)


def test_a_death_loses_only_the_row_that_causes_it_every_time(tmp_path):
    (tmp_path / "once").touch()

    results = explain(["fine", "die", "fine", "fine", str(tmp_path / "once"), "fine"], jobs=2)

    assert (len(results), invalid_rows(results)) == (6, [1])
    assert "died" in results[1].message


def test_a_model_that_cannot_be_copied_is_refused():
    explainer = stand_in()
    explainer.lock = threading.Lock()

    with pytest.raises(ModelError, match="model-not-portable"):
        list(explain_in_workers(explainer, [], {}, jobs=2))


def test_a_cluster_that_loses_every_worker_for_good_ends_the_run(monkeypatch):
    from distributed import Client

    monkeypatch.setattr("ifonly.explaining.cluster._SECONDS_BETWEEN_COUNTS", 0.05)
    monkeypatch.setattr("ifonly.explaining.cluster._SECONDS_WITHOUT_WORKERS", 0.1)
    with Client(
        n_workers=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as client:

        def frames():
            client.cluster.scale(0)
            while client.nthreads():
                time.sleep(0.01)
            yield 0, pd.DataFrame({"order": ["fine"]})

        with pytest.raises(IfonlyError, match="lost all its workers"):
            list(explain_in_workers(stand_in(), frames(), {}, client=client))


def test_a_cluster_outlives_a_row_that_kills_its_worker(monkeypatch):
    import dask
    from distributed import Client

    monkeypatch.setattr("ifonly.explaining.cluster._SECONDS_WITHOUT_WORKERS", 90)
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        Client(
            n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as client,
    ):
        results = explain(["fine", "die", "raise", *["fine"] * 50], client=client)
        plugins = client.run(lambda dask_worker: list(dask_worker.plugins))

    assert (len(results), invalid_rows(results)) == (53, [1, 2])
    assert "ifonly" not in str(plugins)
