"""`warpfuse-go analysis` against KataGo's recorded replies."""

import gzip
import json
import os
import sys
import unittest
from pathlib import Path

from client import Client

GO = Path(os.environ.get("WARPFUSE_REFERENCE_DIR", "../shared")) / "go"
TRAINED = "g170-b6c96-s175395328-d26788732"
SKIPPED_STATUS = 77


def records(path):
    with gzip.open(GO / f"{path}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def structure(value, key=""):
    """What does not depend on the luck of a search."""
    if isinstance(value, dict):
        return {name: structure(entry, name) for name, entry in value.items() if name != "isSymmetryOf"}
    if isinstance(value, list):
        kinds = {json.dumps(structure(entry), sort_keys=True) for entry in value}
        return sorted(kinds), len(value) if key in ("policy", "ownership") else None
    if isinstance(value, bool) or key in (
        "id",
        "action",
        "terminateId",
        "field",
        "turnNumber",
        "currentPlayer",
        "version",
    ):
        return value
    return "text" if isinstance(value, str) else "number"


class DialogueTest(unittest.TestCase):
    """Each request waits for the replies that came before it. Chance decides the rest: the order among
    queries, the number of reports, and how far a query has got when it is terminated at once."""

    def replay(self, name):
        header, *events = records(f"dialogues/analysis-{name}")
        paths = {"model.bin.gz": GO / f"models/{TRAINED}.bin.gz"} | {
            path.name: path for path in (GO / "configs").iterdir()
        }
        engine = self.enterContext(Client(*(paths.get(word, word) for word in header["argv"])))
        unmatched, seen = [], set()

        def kind(reply):
            return reply["id"], reply.get("isDuringSearch")

        def await_reply(wanted):
            while kind(wanted) not in map(kind, unmatched):
                reply = engine.receive()
                self.assertNotIn(
                    (reply["id"], False), seen | set(map(kind, unmatched)), "after the final reply"
                )
                unmatched.append(reply)
            return unmatched.pop(list(map(kind, unmatched)).index(kind(wanted)))

        for event in events:
            if "stdin" in event:
                self.assertEqual([reply for reply in unmatched if not reply.get("isDuringSearch")], [])
                engine.send(event["stdin"].encode())
            elif "stdout" in event and kind(wanted := json.loads(event["stdout"])) not in seen:
                reply = await_reply(wanted)
                seen.add(kind(wanted))
                if reply.get("moveInfos") == []:
                    wanted["moveInfos"] = []
                    self.assertLess(reply["rootInfo"]["visits"], 2)
                if "noResults" not in wanted or "noResults" in reply:
                    self.assertEqual(structure(reply), structure(wanted))
        self.assertEqual(
            [reply for reply in unmatched + engine.finish() if not reply.get("isDuringSearch")], []
        )
        self.assertIn("ready to begin handling requests", engine.log())

    def test_katrain(self):
        self.replay("katrain")

    def test_ogatak(self):
        self.replay("ogatak")


class RawOutputTest(unittest.TestCase):
    def assert_reproduces(self, net, step):
        rows = records(f"raw/{net}")[::step]
        with Client(
            "analysis", "-model", GO / f"models/{net}.bin.gz", "-config", GO / "configs/raw-outputs.cfg"
        ) as engine:
            for row in rows:
                reply = engine.ask(row["query"] | {"includePolicy": True, "includeOwnership": True})
                raw, root = row["raw"], reply["rootInfo"]
                winrate = (1 + raw["whiteWin"] - raw["whiteLoss"]) / 2
                for name, ours, theirs, tolerance in [
                    ("policy", reply["policy"], raw["policy"], 1e-4),
                    ("ownership", reply["ownership"], raw["whiteOwnership"], 5e-4),
                    ("winrate", [root["winrate"], root["rawWinrate"]], [winrate] * 2, 1e-4),
                    ("lead", [root["scoreLead"], root["rawLead"]], [raw["whiteLead"]] * 2, 0.01),
                    ("value error", [2 * root["rawStWrError"]], [raw["shorttermWinlossError"]], 1e-3),
                ]:
                    error = max(abs(a - b) for a, b in zip(ours, theirs, strict=True))
                    self.assertLessEqual(error, tolerance, f"{name} of {reply['id']} {row['tags']}")

    def test_a_trained_net(self):
        self.assert_reproduces(TRAINED, 2)

    def test_a_net_with_every_output(self):
        self.assert_reproduces("random-b3c32nbt-v15", 1)


if __name__ == "__main__":
    if not GO.is_dir():
        sys.exit(SKIPPED_STATUS)
    unittest.main()
