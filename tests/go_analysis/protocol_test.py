"""`warpfuse-go analysis` with a random network, on boards so small that it costs little."""

import random
import time
import unittest
from collections import Counter

from client import Client

ENDLESS = 10**12
MOVES = [["B", "C3"], ["W", "B2"], ["B", "D2"], ["W", "B4"]]


def query(name="q", **fields):
    return {
        "id": name,
        "rules": "chinese",
        "boardXSize": 5,
        "boardYSize": 5,
        "moves": MOVES,
        "maxVisits": 8,
    } | fields


def terminate(name, **fields):
    return {"id": "stop", "action": "terminate", "terminateId": name} | fields


class EngineTest(unittest.TestCase):
    def start(self, settings="", *flags):
        return self.enterContext(Client("analysis", "-model", "b6c96", "-override-config", settings, *flags))


class QueryTest(EngineTest):
    def test_replies_hold_what_was_asked_for(self):
        engine = self.start()
        wishes = [
            "Ownership",
            "OwnershipStdev",
            "MovesOwnership",
            "MovesOwnershipStdev",
            "Policy",
            "PVVisits",
            "NoResultValue",
        ]
        name = 'a "name" \u56f2\n'
        full = engine.ask(
            query(name, boardXSize=6, maxVisits=60, analysisPVLen=1)
            | {f"include{wish}": True for wish in wishes}
        )
        self.assertEqual((full["id"], full["turnNumber"], full["isDuringSearch"]), (name, 4, False))
        self.assertEqual([len(full[key]) for key in ("ownership", "ownershipStdev", "policy")], [30, 30, 31])
        self.assertEqual(
            [point for point, prior in enumerate(full["policy"]) if prior == -1], [7, 14, 19, 21]
        )
        self.assertEqual(full["rootInfo"]["visits"], 60)
        self.assertEqual(max(len(move["pv"]) for move in full["moveInfos"]), 2)
        for order, move in enumerate(full["moveInfos"]):
            self.assertEqual(
                (move["order"], move["pv"][0], move["pvVisits"][0]), (order, move["move"], move["visits"])
            )
            self.assertEqual((len(move["ownership"]), len(move["ownershipStdev"])), (30, 30))
            self.assertLess(move["lcb"], move["winrate"])
            self.assertIn("noResultValue", move)

        plain = engine.ask(query())
        self.assertEqual(plain.keys(), {"id", "turnNumber", "isDuringSearch", "moveInfos", "rootInfo"})
        self.assertFalse(plain["moveInfos"][0].keys() & {"ownership", "pvVisits", "noResultValue"})

    def test_values_are_from_the_chosen_side(self):
        engine = self.start("numSearchThreads=1,wideRootNoise=0,nnRandomize=false")
        black, white, mover = (
            engine.ask(query(moves=MOVES[:3], includeOwnership=True, overrideSettings=settings))
            for settings in ({"reportAnalysisWinratesAs": "BLACK"}, {"reportAnalysisWinratesAs": "white"}, {})
        )
        self.assertEqual(mover, white)
        self.assertEqual(black["ownership"], [-value for value in white["ownership"]])
        self.assertEqual(black["rootInfo"]["scoreLead"], -white["rootInfo"]["scoreLead"])
        for key, total in {"winrate": 1, "lcb": 1, "utility": 0, "utilityLcb": 0, "scoreMean": 0}.items():
            self.assertAlmostEqual(black["moveInfos"][0][key] + white["moveInfos"][0][key], total, 5, key)

    def test_mirrored_positions_share_only_the_symmetric_hash(self):
        engine = self.start()
        left, right, other = (
            engine.ask(query(moves=[["B", point]]))["rootInfo"] for point in ("A2", "E2", "C3")
        )
        self.assertNotEqual(left["thisHash"], right["thisHash"])
        self.assertEqual(left["symHash"], right["symHash"])
        self.assertNotEqual(left["symHash"], other["symHash"])

    def test_moves_can_be_allowed_and_avoided(self):
        engine = self.start()

        def tried(field, moves):
            reply = engine.ask(
                query(maxVisits=30) | {field: [{"player": "B", "moves": moves, "untilDepth": 1}]}
            )
            return {move["move"] for move in reply["moveInfos"]}

        favourites = tried("avoidMoves", [])
        self.assertTrue(tried("avoidMoves", sorted(favourites)[:3]).isdisjoint(sorted(favourites)[:3]))
        self.assertEqual(tried("allowMoves", ["A1"]), {"A1"})
        self.assertEqual(tried("allowMoves", []), set())

    def test_a_query_with_no_limit_still_ends(self):
        request = query(boardXSize=2, boardYSize=2, moves=[])
        del request["maxVisits"]
        self.assertEqual(self.start().ask(request)["rootInfo"]["visits"], 500)

    def test_unknown_fields_and_settings_get_warnings_and_then_results(self):
        engine = self.start()
        engine.send(query(maxVisit=3, overrideSettings={"humanSLProfile": "rank_5k", "maxPlayouts": 2}))
        settings, field, result = engine.finish()
        self.assertEqual(
            (settings["id"], settings["field"], field["field"]), ("q", "overrideSettings", "maxVisit")
        )
        self.assertIn("humanSLProfile", settings["warning"])
        self.assertEqual(result["rootInfo"]["visits"], 2)

    def test_bad_fields_are_named(self):
        engine = self.start()
        entry = {"player": "B", "moves": ["A1"], "untilDepth": 1}
        bad_values = {
            "komi": [1e300, 0.3, "7.5", None],
            "boardXSize": [29, 1, 2**64 - 1],
            "rules": ["go", 5, {"ko": []}],
            "moves": [[["B", "C3"], ["W", "C3"]], [["B", "Z9"]], 3, [["B", "pass"]] * 10001],
            "analyzeTurns": [[5], [-1], [0.5], 0],
            "priorities": [[1]],
            "priority": [2**64 - 1, "high"],
            "maxVisits": [0, 1e3],
            "includePolicy": [1],
            "reportDuringSearchEvery": [0, 1e300],
            "overrideSettings": [[], {"wideRootNoise": 9}, {"maxTime": None}],
            "avoidMoves": [entry, [3], [entry | {"moves": ["Z9"]}], [entry | {"untilDepth": 0}]],
            "allowMoves": [[entry, entry], [entry | {"player": "X"}]],
            "action": ["quit", 7],
        }
        for field, values in bad_values.items():
            for value in values:
                reply = engine.ask(query() | {field: value})
                self.assertEqual(
                    (reply.keys(), reply["id"], reply.get("field")), ({"id", "field", "error"}, "q", field)
                )
        self.assertEqual(engine.ask(query(moves=[["B", "C3"], ["W", "C3"]]))["error"], "Illegal move 1: C3")
        self.assertEqual(engine.ask(terminate(3))["field"], "terminateId")
        self.assertEqual(engine.finish(), [])

    def test_only_brackets_outside_strings_and_comments_nest(self):
        engine = self.start()
        self.assertIn("nested more than", engine.ask(b"[" * 1_000_000)["error"])
        line = b'{"id":"\\"@", /* @ */ "action":"query_version"} // @'.replace(b"@", b"[" * 99)
        self.assertIn("version", engine.ask(line))

    def test_malformed_lines_each_get_one_error(self):
        engine = self.start()
        deep = b'{"id":"a","x":' + b"[" * 100_000 + b"]" * 100_000 + b"}"
        lines = [
            b"{",
            b"[]",
            b"{}",
            b'{"id":3}',
            b'{"id":"\xff"}',
            b"\0\1",
            b'{"id":1e999}',
            deep,
            b"x" * (17 << 20),
        ]
        engine.send(*lines, b"", b" \r", b'\xef\xbb\xbf{"id":"v","action":"query_version"}\r')
        *errors, version = engine.finish()
        self.assertEqual(["error" in reply for reply in errors], [True] * len(lines))
        self.assertEqual(version["version"], "1.17.2")
        self.assertNotIn("exception", engine.log())


class SchedulingTest(EngineTest):
    def test_waiting_turns_run_by_priority_and_then_by_arrival(self):
        engine = self.start("numAnalysisThreads=1")
        engine.ask(query("blocker", maxVisits=ENDLESS, firstReportDuringSearchAfter=0.001))
        engine.send(
            query("a", analyzeTurns=[3, 1, 1]),
            query("b", analyzeTurns=[0, 2, 4], priorities=[-1, 5, 0]),
            query("c", priority=2),
            terminate("a", turnNumbers=[3]),
            terminate("blocker"),
        )
        replies = engine.finish()
        self.assertEqual(
            [(reply["id"], reply.get("turnNumber")) for reply in replies],
            [
                ("a", 3),
                ("stop", None),
                ("stop", None),
                ("blocker", 4),
                ("b", 2),
                ("c", 4),
                ("a", 1),
                ("b", 4),
                ("b", 0),
            ],
        )
        self.assertEqual(["noResults" in reply for reply in replies], [True] + [False] * 8)

    def test_reports_grow_until_the_search_is_terminated(self):
        engine = self.start()
        first = report = engine.ask(query(maxVisits=ENDLESS, reportDuringSearchEvery=0.001))
        while report["rootInfo"]["visits"] < first["rootInfo"]["visits"] + 10:
            report = engine.receive()
            self.assertTrue(report["isDuringSearch"])
        engine.send({"id": "all", "action": "terminate_all"})
        *_, echo, final = engine.finish()
        self.assertEqual((echo, final["isDuringSearch"]), ({"id": "all", "action": "terminate_all"}, False))

    def test_thousands_of_turns_terminated_at_random_each_get_one_final_reply(self):
        engine = self.start("numAnalysisThreads=6,numSearchThreads=3", "-analysis-threads", "8")
        chance = random.Random(1)
        expected, finals, kinds, endless = Counter(), Counter(), Counter(), []

        def count(reply):
            if "action" not in reply:
                turn = (reply["id"], reply["turnNumber"])
                self.assertEqual(finals[turn], 0, "a reply after the final one")
                finals[turn] += not reply["isDuringSearch"]
                kinds[
                    "none" if "noResults" in reply else "report" if reply["isDuringSearch"] else "result"
                ] += 1

        for name in map(str, range(3000)):
            turns = chance.sample(range(5), chance.randint(1, 3))
            visits = chance.choice([1, 2, 5, ENDLESS])
            fields = {"analyzeTurns": turns, "maxVisits": visits, "priority": chance.randint(-2, 2)}
            engine.send(query(name, boardXSize=4, boardYSize=4, reportDuringSearchEvery=0.002, **fields))
            expected.update((name, turn) for turn in turns)
            if visits == ENDLESS:
                endless.append(name)
            if chance.random() < 0.3:
                engine.send(
                    terminate(str(int(name) - chance.randrange(9)), turnNumbers=chance.sample(range(5), 3))
                )
            if len(endless) > 2:
                engine.send(terminate(endless.pop(chance.randrange(3))))
            if chance.random() < 0.03:
                engine.send(
                    {"id": "x", "action": chance.choice(["terminate_all", "terminate_all", "clear_cache"])}
                )
            if chance.random() < 0.2:
                time.sleep(chance.random() / 500)
                engine.send({"id": "mark", "action": "query_version"})
                while (reply := engine.receive())["id"] != "mark":
                    count(reply)
        engine.send(*map(terminate, endless))
        for reply in engine.finish():
            count(reply)
        self.assertEqual(finals, expected)
        self.assertEqual(kinds.keys(), {"none", "report", "result"})


class CommandTest(EngineTest):
    def test_it_says_the_words_that_guis_wait_for_and_none_that_alarm_them(self):
        engine = self.start("homeDataDir=x,cudaDeviceToUse=1,logErrorsAndWarnings=true,nnMaxBatchSize=7")
        (model,) = engine.ask({"id": "m", "action": "query_models"})["models"]
        self.assertEqual(
            (model["name"], model["maxBatchSize"], model["usesHumanSLProfile"]), ("b6c96", 7, False)
        )
        engine.finish()
        self.assertRegex(engine.log(), r"(?s)starting.*ready to begin handling requests\n$")
        self.assertNotRegex(engine.log().lower(), "error|exception")
        self.assertEqual(
            [engine.log().count(word) for word in ("warning", "homeDataDir", "cudaDeviceToUse")], [2, 1, 1]
        )

    def test_bad_flags_and_settings_stop_it(self):
        for flags, status, words in [
            (("", "-human-model", "h.bin.gz"), 2, "-human-model is not supported"),
            (("maxVisits=lots",), 1, "-override-config: maxVisits is 'lots'"),
            (("", "-config", "absent.cfg"), 1, "absent.cfg"),
        ]:
            engine = self.start(*flags)
            self.assertEqual(engine.process.wait(), status)
            self.assertIn(words, engine.log())

    def test_it_can_quit_without_waiting(self):
        engine = self.start("", "-quit-without-waiting")
        engine.send(query(maxVisits=ENDLESS), {"id": "v", "action": "query_version"})
        self.assertEqual([reply["id"] for reply in engine.finish()], ["v"])

    def test_a_closed_output_ends_it_though_its_input_is_open(self):
        engine = self.start()
        engine.ask(query(maxVisits=ENDLESS, reportDuringSearchEvery=0.01))
        engine.process.stdout.close()
        self.assertEqual(engine.process.wait(), 0)

    def test_a_closed_output_ends_a_silent_search_once_the_input_has_ended(self):
        engine = self.start()
        engine.ask(query(maxVisits=ENDLESS, firstReportDuringSearchAfter=0.001))
        engine.process.stdin.close()
        engine.process.stdout.close()
        self.assertEqual(engine.process.wait(), 0)

    def test_a_single_report_does_not_make_a_search_endless(self):
        engine = self.start()
        request = query(boardXSize=4, boardYSize=4, firstReportDuringSearchAfter=0.001)
        del request["maxVisits"]
        engine.send(request)
        self.assertFalse(engine.finish()[-1]["isDuringSearch"])


if __name__ == "__main__":
    unittest.main()
