import threading

from loom.vault import locks


def test_a_lock_that_a_signal_left_taken_does_not_hang_the_way_out(tmp_path):
    tidied = []

    def stopped_in_the_gap():
        left_taken = locks.hold(tmp_path / "lock")
        left_taken.__enter__()
        try:
            raise SystemExit
        except SystemExit:
            with locks.hold(tmp_path / "lock"), locks.hold(tmp_path / "lock", wait=False) as twice:
                tidied.append(not twice)

    thread = threading.Thread(target=stopped_in_the_gap, daemon=True)
    thread.start()
    thread.join(60)  # it only ends a hang

    assert tidied == [True]
