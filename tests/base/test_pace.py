import time

from precise_dynamics.base.pace import Pace


def test_one_hopeless_moment_is_no_forecast_but_two_are(monkeypatch):
    now = [0]
    monkeypatch.setattr(time, "thread_time", lambda: now[0])
    pace, stop, forecasts = Pace(0, 0, 0, None), 10**6, []
    for now[0], may_leap in enumerate([True, False, True, False, False], 1):
        t = 1000 * now[0]
        forecasts.append(pace.seconds_needed(t, stop, t if may_leap else stop))
    assert forecasts == [1, 2, 3, 4, 1000]
