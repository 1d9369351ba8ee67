"""`warpfuse go gtp` at the other end of two pipes, as a GUI sees it."""

import gzip
import json
import os
import re
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

PROGRAM = os.environ["WARPFUSE"]
REFERENCE = Path(os.environ.get("WARPFUSE_REFERENCE_DIR", "../shared")) / "go"
PATIENCE_SECONDS = 60
NUMBER = re.compile(r"-?[\d.]+(e[-+]\d+)?")
VERTEX = re.compile(r"[A-T]\d+|pass")
# The replies to these are a search's choice or the engine's own words.
VARYING = {"name", "version", "genmove", "final_score", "showboard"}


def trained_model():
    return next((REFERENCE / "models").glob("g170-b6c96*"))


def shape_of(line):
    """Its keys in order, with each run of numbers counted and each run of vertices as one mark."""
    shape = []
    for word in re.sub(r" isSymmetryOf \S+", "", line).split():
        kind = "#" if NUMBER.fullmatch(word) else "@" if VERTEX.fullmatch(word) else word
        is_variation = kind == "@" or (kind == "#" and shape[-2:-1] == ["pvVisits"])
        if not (is_variation and shape[-1:] == [kind]):
            shape.append(kind)
    return " ".join(shape)


def shapes_of_entries(line):
    moves, _, ownership = line.partition(" ownership ")
    return {shape_of(entry) for entry in moves.split("info ")[1:]}, len(ownership.split())


def exchanges_of(events):
    """Each command with the lines of its reply, which may come after the next command was sent."""
    replies = (
        "\n".join(event["stdout"] for event in events if "stdout" in event).removesuffix("\n").split("\n\n")
    )
    commands = [event["stdin"] for event in events if "stdin" in event]
    return list(zip(commands, (reply.split("\n") for reply in replies), strict=True))


class EngineTest(unittest.TestCase):
    def start(self, *arguments):
        self.errors = self.enterContext(tempfile.TemporaryFile("w+"))
        command = [PROGRAM, "go", "gtp", "--device", "cpu", "--threads", "1", *map(str, arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self.errors}
        self.engine = self.enterContext(subprocess.Popen(command, text=True, encoding="utf-8", **pipes))
        watchdog = threading.Timer(PATIENCE_SECONDS, self.engine.kill)
        watchdog.start()
        self.addCleanup(self.engine.kill)
        self.addCleanup(watchdog.cancel)

    def send(self, line):
        print(line, file=self.engine.stdin, flush=True)

    def read_line(self):
        line = self.engine.stdout.readline()
        self.assertTrue(line.endswith("\n"), "the engine has ended")
        return line[:-1]

    def read_rest(self):
        return list(iter(self.read_line, ""))


class Pipes(EngineTest):
    def setUp(self):
        self.start("-model", "b6c96", "-override-config", "defaultBoardSize=5,numSearchThreads=2")

    def test_odd_lines_and_the_end_of_input_during_analysis(self):
        self.send("\ufeff1 protocol_version\r\n\r\n" + "x" * (17 << 20) + "\n2 name\r")
        self.assertEqual(self.read_rest(), ["=1 2"])
        self.assertRegex(self.read_rest()[0], r"^\? the line is longer")
        self.assertEqual(self.read_rest(), ["=2 warpfuse"])
        for end_it in (lambda: self.send(""), self.engine.stdin.close):
            self.send("3 kata-analyze 1")
            self.assertEqual(self.read_line(), "=3")
            self.assertRegex(self.read_line(), "^info move ")
            end_it()
            self.read_rest()
        self.assertEqual(self.engine.wait(), 0)

    def test_the_next_line_makes_it_move_at_once(self):
        self.send("kata-set-param maxTime 1000\nkata-genmove_analyze B 1")
        self.assertEqual([self.read_rest(), self.read_line()], [["= "], "="])
        self.assertRegex(self.read_line(), "^info move ")
        self.send("name")
        self.assertRegex(self.read_rest()[-1], f"^play ({VERTEX.pattern})$")
        self.assertEqual(self.read_rest(), ["= warpfuse"])

    def test_a_line_that_was_waiting_lets_the_search_finish(self):
        self.send("kata-set-param maxVisits 300\nkata-genmove_analyze B 1 rootInfo true\nname")
        self.read_rest()
        self.assertIn("rootInfo visits 300 ", self.read_rest()[-2])

    def close_output_during(self, command):
        self.send(f"kata-set-param maxTime 1000\n{command}")
        self.assertEqual([self.read_rest(), self.read_line()], [["= "], "="])
        self.engine.stdout.close()
        self.assertEqual(self.engine.wait(), 0)

    def test_a_closed_output_ends_an_analysis(self):
        self.close_output_during("lz-analyze 1")

    def test_a_closed_output_ends_a_move(self):
        self.close_output_during("kata-genmove_analyze B 1")


class ClosedLog(unittest.TestCase):
    def test_both_engines_answer_though_nobody_reads_standard_error(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        keys = "unknownKey=1,logToStderr=true,logAllGTPCommunication=true"
        for engine, line in [("gtp", "name"), ("analysis", '{"id":"v","action":"query_version"}')]:
            result = subprocess.run(
                [PROGRAM, "go", engine, "-model", "b6c96", "--threads", "1", "-override-config", keys],
                input=line + "\n",
                stdout=subprocess.PIPE,
                stderr=writer,
                env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
                text=True,
                timeout=PATIENCE_SECONDS,
                check=True,
            )
            self.assertIn("warpfuse", result.stdout)


class Guide(unittest.TestCase):
    def test_the_first_example_plays_a_move(self):
        example = re.search(
            r"```sh\n(.*?)```", Path("docs/go-gtp.md").read_text(encoding="utf-8"), re.DOTALL
        )[1]
        environment = os.environ | {"PATH": f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"}
        result = subprocess.run(
            example, shell=True, env=environment, capture_output=True, text=True, check=True
        )
        self.assertIn("= MoveNum: 2 ", result.stdout)


@unittest.skipUnless(REFERENCE.exists(), "no reference answers")
class Dialogues(EngineTest):
    def replay(self, name):
        with gzip.open(REFERENCE / "dialogues" / f"gtp-{name}.jsonl.gz") as file:
            header, *events = map(json.loads, file)
        files = {"model.bin.gz": trained_model(), "gtp.cfg": REFERENCE / "configs" / "gtp.cfg"}
        self.start(*(files.get(word, word) for word in header["argv"][1:]))
        exchanges = exchanges_of(events)
        is_sent = False
        for index, (line, expected) in enumerate(exchanges):
            command = re.search(r"[a-z]\S+", line)[0]
            if not is_sent:
                self.send(line)
            reply = []
            is_sent = command.endswith("-analyze")
            if is_sent:
                reply = [self.read_line(), self.read_line()]
                self.send(exchanges[index + 1][0])
            reply += self.read_rest()
            with self.subTest(line):
                self.compare(command, reply, expected)
        self.assertEqual(self.engine.wait(), events[-1]["exit"])

    def compare(self, command, reply, expected):
        self.assertEqual(reply[0].split()[0], expected[0].split()[0])
        if command.endswith("analyze"):
            self.assertEqual(reply[0], expected[0])
            self.assertEqual(reply[-1].split()[0], expected[-1].split()[0])
            self.assertEqual(shapes_of_entries(reply[1]), shapes_of_entries(expected[1]))
        elif command == "list_commands":
            self.assertEqual(reply[:6], expected[:6])
        elif command == "kata-get-param":
            self.assertEqual(float(reply[0].split()[1]), float(expected[0].split()[1]))
        elif command == "kata-raw-nn":
            for ours, theirs in zip(" ".join(reply).split(), " ".join(expected).split(), strict=True):
                if NUMBER.fullmatch(theirs):
                    # Scores have three decimals, and the rest six or more.
                    is_score = len(theirs.partition(".")[2]) == 3
                    self.assertAlmostEqual(float(ours), float(theirs), delta=0.01 if is_score else 5e-4)
                else:
                    self.assertEqual(ours, theirs)
        elif command in VARYING or expected[0].startswith("?"):
            self.assertEqual(len(reply), len(expected))
        else:
            self.assertEqual(reply, expected)

    def test_lizzie(self):
        self.replay("lizzie")

    def test_sabaki(self):
        self.replay("sabaki")
        self.errors.seek(0)
        unused = re.findall(r"(\w+) has no effect", self.errors.read())
        self.assertEqual(
            unused, ["logDir", "logAllGTPCommunication", "logSearchInfo", "logSearchInfoForChosenMove"]
        )


@unittest.skipUnless(REFERENCE.exists(), "no trained network")
class Judgement(EngineTest):
    def ask(self, *lines):
        for line in lines:
            self.send(line)
            reply = " ".join(self.read_rest())
            self.assertRegex(reply, "^= ", line)
        return reply[2:]

    def test_a_game_with_an_invader_left_on_the_board(self):
        keys = "rules=chinese,defaultBoardSize=9,maxVisits=30,numSearchThreads=2,allowResignation=true"
        self.start("-model", trained_model(), "-override-config", keys)
        walls = {"B": "DE", "W": "FG"}
        stones = [
            f"{player} {column}{row}" for player in walls for column in walls[player] for row in range(1, 10)
        ]
        self.ask(f"set_position {' '.join(stones)} B B2 B B5 B B8 W H3 W H7 W A4", "komi 0.5", "play W pass")
        self.assertEqual(self.ask("genmove B"), "pass")
        self.assertEqual(self.ask("final_status_list dead"), "A4")
        self.assertEqual(self.ask("final_score"), "B+8.5")
        self.assertEqual(self.ask("kata-set-rules japanese", "final_score"), "B+8.5")
        self.ask("kata-set-rules chinese", "clear_board", "komi 60")
        resigned = [self.ask("genmove B") == "resign" for _ in range(3)]
        self.assertEqual(resigned, [False, False, True])


if __name__ == "__main__":
    unittest.main()
