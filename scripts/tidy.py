#!/usr/bin/env python3
"""Runs clang-tidy on source files, all those of a target at once: headers take most of its time."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Recipe:
    """Files with the same recipe can be one translation unit."""

    target: str
    suffix: str
    flags: tuple[str, ...]
    directory: str
    loner: Path | None


def is_unity(entry: dict[str, str]) -> bool:
    return Path(entry["file"]).parent.name == "Unity"


def sources_of(entry: dict[str, str]) -> list[Path]:
    file = Path(entry["file"])
    if not is_unity(entry):
        return [file.resolve()]
    return [Path(name).resolve() for name in re.findall(r'#include "(.*)"', file.read_text())]


def target_of(entry: dict[str, str]) -> str:
    words = shlex.split(entry["command"])
    return words[words.index("-o") + 1].partition("CMakeFiles/")[2].partition(".dir/")[0]


def plan(build: Path, wanted: set[Path]) -> dict[Recipe, list[Path]]:
    """Groups the wanted files, and leaves in `wanted` those that the build does not compile."""
    entries = json.loads((build / "compile_commands.json").read_text())
    unity_targets = {target_of(entry) for entry in entries if is_unity(entry)}
    batches: dict[Recipe, list[Path]] = defaultdict(list)
    for entry in entries:
        words = shlex.split(entry["command"])
        flags = tuple(words[1 : words.index("-o")])
        target = target_of(entry)
        stands_alone = target in unity_targets and not is_unity(entry)
        for source in sources_of(entry):
            if source in wanted:
                wanted.remove(source)
                loner = source if stands_alone else None
                batches[Recipe(target, source.suffix, flags, entry["directory"], loner)].append(
                    source
                )
    return batches


def tidy(recipe: Recipe, sources: list[Path]) -> bool:
    with tempfile.NamedTemporaryFile("w", suffix=recipe.suffix) as batch:
        batch.writelines(f'#include "{source}"  // NOLINT\n' for source in sources)
        batch.flush()
        command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", batch.name]
        result = subprocess.run(
            [*command, "--", *recipe.flags, "-Wno-unknown-warning-option"],
            cwd=recipe.directory,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
    passed = result.returncode == 0
    print(f"{recipe.target}: {len(sources)} checked" if passed else result.stdout, flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a configured build folder")
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    wanted = {file.resolve() for file in arguments.files if file.suffix == ".cpp"}
    batches = sorted(plan(arguments.build, wanted).items(), key=lambda batch: -len(batch[1]))
    for file in sorted(wanted):
        print(f"{file}: no target in {arguments.build} compiles it")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda batch: tidy(*batch), batches))
    return 0 if all(passed) and not wanted else 1


if __name__ == "__main__":
    sys.exit(main())
