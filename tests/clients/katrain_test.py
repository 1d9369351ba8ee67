"""KaTrain's engine class, unmodified, analyses a game. `make test-clients` installs it and runs this."""

import os
import time
from pathlib import Path

os.environ |= {"KIVY_NO_ARGS": "1", "KIVY_NO_CONFIG": "1", "KIVY_NO_FILELOG": "1", "KIVY_NO_CONSOLELOG": "1"}

from katrain.core.base_katrain import KaTrainBase
from katrain.core.constants import OUTPUT_ERROR, OUTPUT_KATAGO_STDERR
from katrain.core.engine import KataGoEngine
from katrain.core.game import Game, KaTrainSGF

PROGRAM = Path("build/bin/warpfuse-go").absolute()
RECORD = "(;GM[1]SZ[9]KM[6.5]RU[japanese];B[ee];W[cf];B[gf];W[dc];B[fc];W[eg])"


class Windowless(KaTrainBase):
    def __init__(self):
        self.messages = []
        super().__init__(force_package_config=True)

    def log(self, message, level=0):
        self.messages.append((level, str(message)))

    def logged(self, level):
        return "\n".join(message for each, message in self.messages if each == level)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_analyses_a_game_with_its_own_network_and_config():
    katrain = Windowless()
    engine = KataGoEngine(katrain, katrain.config("engine") | {"katago": str(PROGRAM), "max_visits": 12})
    try:
        nodes = Game(katrain, engine, move_tree=KaTrainSGF.parse_sgf(RECORD)).root.nodes_in_tree
        wait_until(lambda: all(node.analysis_complete for node in nodes))
        assert len(nodes) == 7
        for node in nodes:
            assert abs(node.score) < 15
            assert (len(node.ownership), len(node.policy)) == (81, 82)
            assert node.candidate_moves[0]["pv"]

        last = nodes[-1]
        last.analyze(engine, ponder=True, report_every=0.1, time_limit=False)
        wait_until(lambda: last.root_visits > 30)
        engine.stop_pondering()
        wait_until(engine.is_idle)

        assert katrain.logged(OUTPUT_ERROR) == ""
        assert "ready" in katrain.logged(OUTPUT_KATAGO_STDERR)
        assert "error" not in katrain.logged(OUTPUT_KATAGO_STDERR).lower()
    finally:
        engine.shutdown(finish=None)
