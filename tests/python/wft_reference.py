"""A slow float64 decoder of .wft files. It follows docs/texture-format.md, and uses nothing of warpfuse."""

import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Table = list[tuple[int, int]]
COARSE, FINE = 0, 1


class Bits:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0

    def u(self, n: int) -> int:
        first, skipped = divmod(self.position, 8)
        self.position += n
        assert self.position <= 8 * len(self.data)
        return int.from_bytes(self.data[first : first + 5], "little") >> skipped & ((1 << n) - 1)

    def f16(self) -> float:
        return float(np.uint16(self.u(16)).view(np.float16))

    def f32(self) -> float:
        return float(np.uint32(self.u(32)).view(np.float32))

    def g(self, k: int) -> int:
        z = 0
        while self.u(1) == 0:
            z += 1
        return (((1 << z) - 1) << k) + self.u(z + k)

    def string(self) -> bytes:
        return bytes(self.u(8) for _ in range(self.g(0)))

    def rest(self) -> "Bits":
        return Bits(self.data[(self.position + 7) // 8 :])


@dataclass
class Map:
    name: bytes
    first_channel: int
    channels: int
    sample_type: int
    block_format: int
    is_srgb: int


def by_rows(width: int, height: int, step_x: int = 1, step_y: int = 1) -> Iterator[tuple[int, int]]:
    return ((x, y) for y in range(0, height, step_y) for x in range(0, width, step_x))


def read_table(bits: Bits, symbols: int) -> Table:
    last = bits.u(5)
    counts = [bits.g(2) for _ in range(last)]
    assert last < symbols
    assert sum(counts) <= 1024
    entries = [
        ((2 * i + 1) * 512 // count, symbol, count + i)
        for symbol, count in enumerate([1024 - sum(counts), *counts])
        for i in range(count)
    ]
    return [(symbol, following) for _, symbol, following in sorted(entries)]


@dataclass
class GridModel:
    start: Table
    successors: list[Table]
    choices: list[list[Table]]


class TileDecoder:
    def __init__(self, bits: Bits) -> None:
        self.bits = bits
        self.state = bits.u(10)

    def symbol(self, table: Table) -> int:
        symbol, following = table[self.state]
        n = 10 - (following.bit_length() - 1)
        self.state = (following << n) - 1024 + self.bits.u(n)
        return symbol

    def code(self, table: Table) -> int:
        token = self.symbol(table)
        p = max(0, token // 2 - 1)
        code = ((token - 2 * p) << p) + self.bits.u(p)
        return -code if token > 0 and self.bits.u(1) == 1 else code

    def fill(self, tile: Floats, model: GridModel, is_coarse: bool) -> None:
        table, before = model.start, np.zeros(tile.shape[2])
        for y, row in enumerate(tile):
            for cell in row[::-1] if y % 2 == 1 else row:
                own = self.symbol(table)
                cell[:] = [self.code(chosen) for chosen in model.choices[own]]
                if is_coarse:
                    cell += before
                table, before = model.successors[own], cell


class MaskDecoder:
    def __init__(self, code: bytes) -> None:
        self.low, self.high = 0, 2**32 - 1
        self.window = int.from_bytes(code[:4].ljust(4, b"\0"), "big")
        self.rest = iter(code[4:])
        self.contexts: dict[object, tuple[int, int]] = defaultdict(lambda: (32768, 0))

    def bit(self, *context: object) -> int:
        chance, seen = self.contexts[context]
        last = self.low + (self.high - self.low) * chance // 65536
        result = int(self.window <= last)
        if result:
            self.high, chance = last, chance + (65535 - chance) // (seen + 2)
        else:
            self.low, chance = last + 1, chance - chance // (seen + 2)
        self.contexts[context] = chance, min(seen + 1, 60)
        while self.low // 2**24 == self.high // 2**24:
            self.low, self.high = 256 * self.low % 2**32, (256 * self.high + 255) % 2**32
            self.window = (256 * self.window + next(self.rest, 0)) % 2**32
        return result

    def state(self, *name: object) -> int:
        return 0 if self.bit(*name, "first") == 0 else 1 + self.bit(*name, "second")

    def mip(self, width: int, height: int) -> NDArray[np.int64]:
        neighbours = (-1, 0), (-2, 0), (-1, -1), (0, -1), (1, -1), (0, -2)
        kinds: dict[tuple[int, int], int] = {}
        states: dict[tuple[int, int], int] = {}
        for left, top in by_rows(width, height, 16, 16):
            beside = kinds.get((left - 16, top), 0), kinds.get((left, top - 16), 0)
            kind = kinds[left, top] = 3 if self.bit("mixing", beside) else self.state("square", beside)
            for y, x in product(range(top, min(top + 16, height)), range(left, min(left + 16, width))):
                around = tuple(states.get((x + dx, y + dy), 0) for dx, dy in neighbours)
                states[x, y] = self.state("texel", around) if kind == 3 else kind
        return np.array([states[place] for place in by_rows(width, height)]).reshape(height, width)


class File:
    def __init__(self, data: bytes) -> None:
        assert struct.unpack("<4sII", data[:12]) == (b"\x89\x57\x46\x54", 1, zlib.crc32(data[12:]))
        head = Bits(data[12:])
        self._read_description(head)
        self._read_network(head)
        squares = [(-(-height // 16), -(-width // 16)) for width, height in self.sizes]
        # [mip][grid][y, x, feature]
        self.grids = [(np.zeros((d, a, 8)), np.zeros((4 * d, 4 * a, self.features))) for d, a in squares]
        self.is_fixed_rate = head.u(1) == 1
        payload = self._read_fixed(head) if self.is_fixed_rate else self._read_variable(head)
        assert payload.rest().data == b""

    def _read_description(self, head: Bits) -> None:
        width, height, mips, maps = head.u(16), head.u(16), head.u(5), head.u(5)
        self.sizes = [(max(1, width >> mip), max(1, height >> mip)) for mip in range(mips)]
        self.maps = [Map(head.string(), *(head.u(n) for n in (5, 3, 3, 3, 1))) for _ in range(maps)]
        self.channels = max(own.first_channel + own.channels for own in self.maps)
        self.ranges = np.array([[head.f32() for _ in range(4)] for _ in range(self.channels)])
        self.mask_channel = head.u(5) - 1
        self.mask = []
        if self.mask_channel >= 0:
            decoder = MaskDecoder(head.string())
            self.mask = [decoder.mip(*size) for size in self.sizes]

    def _read_network(self, head: Bits) -> None:
        self.features, self.repeats, width = 8 * head.u(4), 8 * head.u(4), 8 * head.u(4)
        inputs, b = 8 + self.features + self.repeats, head.u(4)

        def row(n: int) -> list[float]:
            if b == 0:
                return [0] * n
            largest, top = head.f16(), 2 ** (b - 1) - 1
            return [(head.u(b) - top) * largest / top for _ in range(n)]

        # A neuron's bias comes before its weights.
        self.layers = [
            np.array([[head.f16() if b > 0 else 0, *row(cols)] for _ in range(rows)], np.float64)
            for rows, cols in ((width, inputs), (width, width), (self.channels, width))
        ]
        self.taps = np.array([row(64) for _ in range(inputs)], np.float64)

    def _read_fixed(self, head: Bits) -> Bits:
        widths = [[head.u(4) for _ in range(count)] for count in (8, self.features)]
        payload = head.rest()
        for grid, mip in product((COARSE, FINE), self.grids):
            for cell in mip[grid].reshape(-1, len(widths[grid])):
                cell[:] = [payload.u(w) - (2**w - 1) * 0.5 for w in widths[grid]]
        return payload

    def _read_variable(self, head: Bits) -> Bits:
        classes = 1 + head.u(5), 1 + head.u(5)
        tokens = [read_table(head, 24) for _ in range(32)]
        models = []
        for count, features in zip(classes, (8, self.features), strict=True):
            models.append(GridModel(read_table(head, count), [], []))
            for _ in range(count):
                models[-1].successors.append(read_table(head, count))
                models[-1].choices.append([tokens[head.u(5)] for _ in range(features)])

        tiles = [
            (grid, mip[grid][y : y + 4, x : x + 8])
            for mip, grid in product(self.grids, (COARSE, FINE))
            for x, y in by_rows(mip[grid].shape[1], mip[grid].shape[0], 8, 4)
        ]
        order = head.u(4)
        changes = [head.g(order) for _ in tiles]
        lengths = np.cumsum([v // 2 if v % 2 == 0 else -((v + 1) // 2) for v in changes])
        payload = head.rest()
        for (grid, tile), end in zip(tiles, np.cumsum(lengths), strict=True):
            TileDecoder(payload).fill(tile, models[grid], grid == COARSE)
            assert payload.position == end
        return payload

    def levels(self, mip: int) -> Floats:
        """[y, x, channel]"""
        coarse, fine = self.grids[mip]
        x, y = np.meshgrid(*map(np.arange, self.sizes[mip]))
        t = 4 * ((y - 2) % 4) + (x - 2) % 4

        def cell(grid: Floats, i: NDArray[np.int64], j: NDArray[np.int64]) -> Floats:
            return np.asarray(grid[j % grid.shape[0], i % grid.shape[1]], np.float64)

        values = np.zeros((*x.shape, len(self.taps)))
        for c in range(4):
            i, j = (x - 2) // 4 + c % 2, (y - 2) // 4 + c // 2
            u, v = (i % 4 * 0.25)[..., None], (j % 4 * 0.25)[..., None]
            interpolated = (
                (1 - u) * (1 - v) * cell(coarse, i // 4, j // 4)
                + u * (1 - v) * cell(coarse, i // 4 + 1, j // 4)
                + (1 - u) * v * cell(coarse, i // 4, j // 4 + 1)
                + u * v * cell(coarse, i // 4 + 1, j // 4 + 1)
            )
            own = cell(fine, i, j)
            values += self.taps.T[16 * c + t] * np.dstack([interpolated, own, own[..., : self.repeats]])

        for number, layer in enumerate(self.layers, start=1):
            values = values @ layer[:, 1:].T + layer[:, 0]
            if number < 3:
                values[..., :-16] = np.maximum(0, values[..., :-16])

        offset, scale, low, high = self.ranges.T
        levels: Floats = np.clip(offset + scale * values, low, high)
        if self.mask:
            levels[self.mask[mip] == 1, self.mask_channel] = 0
            levels[self.mask[mip] == 2, self.mask_channel] = 1
        return levels

    def floats(self, mip: int) -> Floats:
        levels = self.levels(mip)
        is_plain = (np.abs(levels) <= 1) | (self.ranges[:, 1] == 0)
        levels[~is_plain] = np.sign(levels[~is_plain]) * np.exp(np.abs(levels[~is_plain]) - 1)
        return levels

    def integers(self, mip: int, bits: int) -> NDArray[np.int64]:
        samples: NDArray[np.int64] = np.floor(self.levels(mip).clip(0, 1) * (2**bits - 1) + 0.5).astype(int)
        return samples
