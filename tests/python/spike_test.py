import sys
import threading

import numpy as np
import pytest

import warpfuse
from warpfuse import spike

PATTERNS = np.kron(np.eye(4, dtype=np.float32), np.ones(6, np.float32))
PATTERNS = np.pad(PATTERNS, [(0, 0), (0, 1)]).reshape(4, 5, 5)


def ra25(device="cpu", model="ra25", **options):
    return spike.Network(model, device=device, threads=1, **options)


def short_epochs():
    return spike.model("ra25") | {"environment": {"Trials": 4}}


def test_variables_have_the_layers_shape_and_stepping_equals_a_trial(device):
    whole, stepped = ra25(device, ndata=2), ra25(device, ndata=2)
    for network in (whole, stepped):
        network.set_input("Input", PATTERNS[:2])
    whole.run_trial()
    spikes = np.zeros((2, 5, 5))
    for _ in range(200):
        stepped.step()
        spikes += stepped.neurons("Input", "Spike")
    np.testing.assert_array_equal(spikes > 0, PATTERNS[:2] > 0)
    for variable in spike.NEURON_VARIABLES:
        assert whole.neurons("Hidden1", variable).shape == (2, 10, 10)
    np.testing.assert_array_equal(whole.neurons("Hidden2", "Vm"), stepped.neurons("Hidden2", "Vm"))
    assert all(whole.layer("Hidden1", variable).shape == (2,) for variable in spike.POOL_VARIABLES)


def test_synapses_run_from_senders_to_receivers():
    network = ra25(ndata=1, keeps_traces=True)
    network.set_input("Input", PATTERNS[0].ravel())
    network.set_input("Output", PATTERNS[1])
    network.run_trial()
    before = network.synapses("Input", "Hidden1")
    network.compute_changes()
    changes = network.synapses("Input", "Hidden1", "DWt")
    network.apply_changes()
    assert network.synapses("Input", "Hidden1", "Tr").max() > 0
    assert before.shape == (10, 10, 5, 5)
    np.testing.assert_array_equal(np.abs(changes).max(axis=(0, 1)) > 0, PATTERNS[0] > 0)
    assert (network.synapses("Input", "Hidden1") != before).any()


def test_an_assignment_changes_the_dynamics():
    def activity(model):
        network = ra25("cpu", model, ndata=1)
        network.set_input("Input", PATTERNS[0])
        network.run_trial()
        return network.layer("Hidden1", "CaDAvg")[0]

    assert activity(spike.model("ra25", "Hidden1:Inhib.Layer.Gi=2")) < 0.7 * activity(spike.model("ra25"))


def test_pools_and_modulators():
    network = spike.Network("choose", ndata=2, device="cpu", threads=1)
    network.set_modulator("drives", np.eye(2, 16, 1))
    network.step(50)
    np.testing.assert_array_equal(network.modulator("drives"), np.eye(2, 16, 1))
    assert network.modulator("dopamine").shape == (2,)
    activity = network.pools("Drives", "CaPAvg")
    assert activity.shape == (2, *network.layers["Drives"][:2])
    assert activity.reshape(2, -1).argmax(axis=1).tolist() == [1, 2]


def test_it_learns_arrays_of_patterns(device, tmp_path):
    patterns = {"Output": PATTERNS[::-1], "Input": PATTERNS}
    network = ra25(device, short_epochs(), ndata=1, patterns=patterns)
    seen = []
    epochs = network.train(stop_after=3, on_epoch=seen.append)
    assert epochs == seen == network.epochs
    assert [epoch.is_mastered for epoch in epochs[-4:]] == [False, True, True, True]
    network.save_weights(tmp_path / "w.wts.gz")
    results = ra25(device, weights=tmp_path / "w.wts.gz", patterns=patterns).test()
    assert results.scores["err"] == 0
    np.testing.assert_array_equal(
        [row.outputs["Output"] > 0.5 for row in results.patterns], PATTERNS[::-1] > 0
    )


def test_a_saved_network_goes_on_exactly(tmp_path):
    network = ra25(
        "cpu", short_epochs(), ndata=2, keeps_traces=True, patterns={"Output": PATTERNS, "Input": PATTERNS}
    )
    network.train(1)
    network.save(tmp_path / "net.safetensors")
    loaded = spike.Network.load(tmp_path / "net.safetensors", device="cpu", threads=1)
    assert loaded.train(2) == network.train(2)
    assert [epoch.number for epoch in loaded.epochs] == [1, 2, 3]


def test_threads_take_turns_with_one_network():
    shared, alone = ra25(ndata=1), ra25(ndata=1)
    for network in (shared, alone):
        network.set_input("Input", PATTERNS[0])
    threads = [threading.Thread(target=lambda: [shared.step() for _ in range(40)]) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    alone.step(120)
    assert shared.cycle == 120
    np.testing.assert_array_equal(shared.neurons("Hidden1", "Vm"), alone.neurons("Hidden1", "Vm"))


def test_other_threads_run_during_a_trial():
    network = ra25(ndata=1)
    stop = threading.Event()

    def run_until_stopped():
        for _ in range(1000):
            network.run_trial()
            if stop.is_set():
                stop.clear()
                return

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that this thread runs only when the other lets go
    try:
        thread = threading.Thread(target=run_until_stopped)
        thread.start()
        stop.set()
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert not stop.is_set()


def test_mistakes_are_named():
    network = ra25(ndata=2)
    for error, words, call in [
        (warpfuse.ConfigError, "Hidden1", lambda: network.neurons("Hiden1", "Vm")),
        (warpfuse.ConfigError, "VmDend", lambda: network.neurons("Hidden1", "VmDnd")),
        (warpfuse.ShapeError, r"\(3, 5, 5\)", lambda: network.set_input("Input", PATTERNS[:3])),
        (warpfuse.ConfigError, "finite", lambda: network.set_input("Input", np.full(25, np.nan))),
        (warpfuse.ShapeError, "no pools", lambda: network.pools("Input", "CaPAvg")),
        (warpfuse.ConfigError, "no pathway", lambda: network.synapses("Input", "Output")),
        (warpfuse.ShapeError, "drives", lambda: network.set_modulator("drives", [1, 2, 3])),
        (warpfuse.Error, "learn must come", network.learn),
        (warpfuse.FileError, "absent", lambda: spike.Network.load("absent.safetensors")),
    ]:
        with pytest.raises(error, match=words):
            call()
    with pytest.warns(UserWarning, match="Trails"):
        ra25("cpu", spike.model("ra25") | {"environment": {"Trails": 4}}).train(1)
