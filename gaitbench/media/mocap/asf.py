"""Reads an ASF file: the skeleton that an AMC file moves."""

import math

import numpy as np

from gaitbench.api import suggest
from gaitbench.media.mocap.lines import Readable, bad_line, parse_numbers, read_lines
from gaitbench.media.mocap.skeleton import (
    MM_PER_INCH,
    ROTATIONS,
    SHIFTS,
    STRETCH,
    Bone,
    Skeleton,
    rotation,
)

_Line = tuple[int, list[str]]  # its number and its words


def read_asf(file: Readable) -> Skeleton:
    sections: dict[str, list[_Line]] = {}
    section: list[_Line] = []
    for number, text in enumerate(read_lines(file), 1):
        words = text.partition("#")[0].lower().replace(",", " ").split()
        if words and words[0].startswith(":"):
            section = sections.setdefault(words[0], [])
        elif words:
            section.append((number, words))
    for required in (":root", ":bonedata", ":hierarchy"):
        if not sections.get(required):
            raise bad_line(file, number, f"the file ends without a {required} section")
    return _Parser(file, sections).skeleton()


class _Parser:
    def __init__(self, file: Readable, sections: dict[str, list[_Line]]) -> None:
        self.file, self.sections = file, sections
        units = _by_keyword(sections.get(":units", []))
        line, words = units.get("length", (0, ["1"]))
        (per_inch,) = parse_numbers(words, 1, file, line)
        if per_inch <= 0:
            raise bad_line(file, line, f"the length unit must be positive, not {per_inch:g}")
        self.mm_per_unit = MM_PER_INCH / per_inch
        line, words = units.get("angle", (0, ["deg"]))
        unit = "".join(words)
        if not unit.startswith(("deg", "rad")):
            raise bad_line(file, line, f"the angle unit must be deg or rad, not {unit!r}")
        self.degrees_per_unit = 1.0 if unit.startswith("deg") else math.degrees(1)

    def skeleton(self) -> Skeleton:
        bones = {"root": self._root()}
        defined_at: dict[str, int] = {}
        block: list[_Line] = []
        for line, words in self.sections[":bonedata"]:
            if bool(block) == (words[0] == "begin"):
                expected = "end" if block else "begin"
                raise bad_line(self.file, line, f"expected {expected!r}, found {words[0]!r}")
            block.append((line, words))
            if words[0] == "end":
                bone = self._bone(block)
                if bone.name in bones:
                    raise bad_line(self.file, block[0][0], f"a second bone named {bone.name!r}")
                bones[bone.name], defined_at[bone.name], block = bone, block[0][0], []
        if block:
            raise bad_line(self.file, block[0][0], "this bone has no 'end'")
        ordered = self._joined(bones)
        for name in bones:
            if name not in ordered:
                cause = f"the hierarchy does not join {name!r} to the root"
                raise bad_line(self.file, defined_at[name], cause)
        return Skeleton(ordered, self.mm_per_unit, self.degrees_per_unit)

    def _root(self) -> Bone:
        fields = _by_keyword(self.sections[":root"])
        if "order" not in fields:
            raise bad_line(self.file, self.sections[":root"][0][0], "the root has no 'order'")
        line, angles = fields.get("orientation", (0, ["0"] * 3))
        axes = self._axes((line, angles), fields.get("axis", (line, ["xyz"])))
        return Bone("root", axes=axes, freedoms=self._freedoms(*fields["order"]))

    def _bone(self, block: list[_Line]) -> Bone:
        fields = _by_keyword(block)
        for required in ("name", "direction", "length", "axis"):
            if not fields.get(required, (0, []))[1]:
                raise bad_line(self.file, block[0][0], f"this bone has no {required!r}")
        line, words = fields["length"]
        (length,) = parse_numbers(words, 1, self.file, line)
        if length < 0:
            raise bad_line(self.file, line, f"a length cannot be negative ({length:g})")
        line, words = fields["direction"]
        direction = np.array(parse_numbers(words, 3, self.file, line))
        line, words = fields["axis"]
        return Bone(
            fields["name"][1][0],
            direction=direction / (np.linalg.norm(direction) or 1),
            length=length * self.mm_per_unit,
            axes=self._axes((line, words[:3]), (line, words[3:] or ["xyz"])),
            freedoms=self._freedoms(*fields.get("dof", (0, []))),
        )

    def _axes(self, angles: _Line, order: _Line) -> np.ndarray:
        values = parse_numbers(angles[1], 3, self.file, angles[0])
        letters = "".join(order[1])
        if sorted(letters) != ["x", "y", "z"]:
            raise bad_line(self.file, order[0], f"expected an order such as XYZ, found {letters!r}")
        degrees = np.array([values["xyz".index(axis)] for axis in letters]) * self.degrees_per_unit
        return rotation(letters, degrees)

    def _freedoms(self, line: int, words: list[str]) -> tuple[str, ...]:
        known = (*SHIFTS, *ROTATIONS, STRETCH)
        if len(set(words).intersection(known)) < len(words):
            cause = f"expected some of {' '.join(known)}, once each, found {' '.join(words)!r}"
            raise bad_line(self.file, line, cause)
        return tuple(words)

    def _joined(self, bones: dict[str, Bone]) -> dict[str, Bone]:
        """The bones that hang from the root, parents first."""
        children: dict[str, list[str]] = {}
        for line, words in self.sections[":hierarchy"]:
            if words in (["begin"], ["end"]):
                continue
            for name in words:
                if name not in bones:
                    raise bad_line(self.file, line, f"no bone {name!r}. {suggest(name, bones)}")
            for child in words[1:]:
                if bones[child].parent or child == "root":
                    raise bad_line(self.file, line, f"{child!r} cannot take another parent")
                bones[child].parent = words[0]
            children.setdefault(words[0], []).extend(words[1:])
        order = ["root"]
        for name in order:
            order.extend(children.get(name, []))
        return {name: bones[name] for name in order}


def _by_keyword(lines: list[_Line]) -> dict[str, _Line]:
    return {words[0]: (line, words[1:]) for line, words in lines}
