#!/usr/bin/env python3
"""Checks formatting, the layering of core, clang-tidy, flake8 and mypy. Run it as `./dev lint [PATH...]`.

clang-tidy spends most of its time in library headers, so files with the same flags are checked as one
unit, unless they seem to define the same name. One that does not compile in company is tried again.
A clean result is cached under the content of the file and of our headers that it includes.
"""

import functools
import hashlib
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
BUILD = ROOT / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "circlet" / "lint"
JUDGE = ROOT / "tests" / "judge"
TIDY = "clang-tidy-16"
FILES_PER_UNIT = 32
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
DEFINITION = re.compile(
    r"^(?!namespace)(?:(?:class|struct|enum class|using) (\w+) [:{=]|\w[^(={;\n]*[ &*](\w+) ?[(={])", re.MULTILINE)
FINDING = re.compile(r"^(\S+?):\d+:\d+: (?:error|warning): .*\[([\w.,-]+)\]$", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    moc_folders: tuple[str, ...]
    precompiled_header: str | None


def sources_under(paths: list[str]) -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout.split("\0")
    return sorted({ROOT / name for name in names if name.endswith((".cpp", ".h", ".py")) and (ROOT / name).exists()})


@functools.cache
def includes_of(path: Path) -> list[str]:
    return INCLUDE.findall(path.read_text())


@functools.cache
def modules_open_to(module: str) -> frozenset[str]:
    uses = re.search(r"USES ([a-z ]+)", (ROOT / "core" / module / "CMakeLists.txt").read_text())
    return frozenset({module}).union(*map(modules_open_to, uses.group(1).split() if uses else []))


def layering_faults(files: list[Path]) -> list[str]:
    """Linking enforces the same arrows, but misses code that lives in headers."""
    faults = []
    for path in files:
        top, module = path.relative_to(ROOT).parts[:2]
        by_top = {"views": ("core/", "views/"), "app": ("core/", f"app/{module}/"), "tests": ("",)}
        allowed = by_top.get(top, ("core/",))
        if top == "core":
            allowed = tuple(f"core/{name}/" for name in modules_open_to(module))
        elif (top, module) == ("app", "gui"):
            allowed = ("core/", "views/", "app/gui/")
        faults += [f"{path.relative_to(ROOT)}: may not include {name}" for name in includes_of(path)
                   if "/" in name and not name.startswith(allowed)]
    return faults


def closure_of(path: Path) -> set[Path]:
    found, pending = {path}, [path]
    while pending:
        for name in includes_of(pending.pop()):
            for header in (ROOT / name, BUILD / "generated" / name):
                if header not in found and header.is_file():
                    found.add(header)
                    pending.append(header)
    return found


@functools.cache
def content_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def cache_entry(source: Source) -> Path:
    parts = [TIDY, content_hash(ROOT / ".clang-tidy"), " ".join(source.flags).replace(str(ROOT), "")]
    parts += sorted(map(content_hash, closure_of(source.path)))
    return CACHE / hashlib.sha256("\n".join(parts).encode()).hexdigest()


def compiled_sources() -> dict[Path, Source]:
    """Keeps the flags that decide what the code means."""
    sources = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags = [word for word in words if word.startswith(("-D", "-I", "-isystem", "-std", "-fPIC"))]
        moc = tuple(flag for flag in flags if "_autogen" in flag)
        path = Path(entry["file"])
        precompiled = words[words.index("-include") + 1] if "-include" in words else None
        sources[path] = Source(path, tuple(flag for flag in flags if flag not in moc), moc, precompiled)
    return sources


def run_tidy(unit: list[Source]) -> tuple[int, str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        # As text, since clang cannot read what g++ made of it.
        headers = {source.precompiled_header for source in unit}
        joined.writelines(f'#include "{header}"\n' for header in headers if header)
        for number, source in enumerate(unit):
            joined.write(f'#define main main{number}\n#include "{source.path}"\n#undef main\n')
        joined.flush()
        moc = [flag for source in unit for flag in source.moc_folders]
        command = [TIDY, "--quiet", f"--config-file={ROOT / '.clang-tidy'}", joined.name, "--",
                   *unit[0].flags, *moc, "-ferror-limit=0"]
        result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, result.stdout or result.stderr


def tidy_faults(unit: list[Source]) -> list[str]:
    status, output = run_tidy(unit)
    findings = list(FINDING.finditer(output))
    uncompiled = {Path(found[1]) for found in findings if found[2] == "clang-diagnostic-error"}
    again = [source for source in unit if source.path in uncompiled]
    if len(unit) == 1:
        if status == 0:
            cache_entry(unit[0]).touch()
        return [] if status == 0 else [output]
    if len(again) < len(uncompiled) or len(again) == len(unit) or (status != 0 and not findings):
        return tidy_faults(unit[::2]) + tidy_faults(unit[1::2])

    findings = [found for found in findings if Path(found[1]) not in uncompiled]
    faulty = uncompiled | {Path(found[1]) for found in findings}
    for source in unit:
        if not faulty & closure_of(source.path):
            cache_entry(source).touch()
    return [found[0] for found in findings] + (tidy_faults(again) if again else [])


def units_of(sources: list[Source]) -> list[list[Source]]:
    alike: dict[tuple[str, ...], list[tuple[list[Source], set[str]]]] = defaultdict(list)
    for source in sources:
        names = {kind or function for kind, function in DEFINITION.findall(source.path.read_text())}
        units = alike[source.flags]
        for files, taken in units:
            if len(files) < FILES_PER_UNIT and not names & taken:
                files.append(source)
                taken |= names
                break
        else:
            units.append(([source], names))
    return sorted((files for units in alike.values() for files, _ in units), key=len, reverse=True)


def python_is_clean(scripts: list[Path]) -> bool:
    """Types are checked outside the tests, and in the judge, which is a program of its own."""
    typed = [path for path in scripts if not path.is_relative_to(ROOT / "tests") or path.is_relative_to(JUDGE)]
    commands = [["flake8", "--max-line-length=120", *map(str, scripts)]] if scripts else []
    if typed:
        commands.append(["mypy", f"--cache-dir={CACHE / 'mypy'}", "--no-error-summary", "--disallow-untyped-defs",
                         "--ignore-missing-imports", *map(str, typed)])
    return not [command for command in commands if subprocess.run(command, cwd=ROOT).returncode != 0]


def main(paths: list[str]) -> int:
    sources = sources_under(paths)
    if not sources:
        print("there are no sources at these paths", file=sys.stderr)
        return 2
    files = [path for path in sources if path.suffix != ".py"]
    python_clean = python_is_clean([path for path in sources if path.suffix == ".py"])
    formatted = not files or subprocess.run(["clang-format-16", "--dry-run", "--Werror", *files]).returncode == 0
    faults = layering_faults(files)

    compiled = compiled_sources()
    wanted = [path for path in files if path.suffix == ".cpp"]
    faults += [f"{path.relative_to(ROOT)}: no target compiles it" for path in wanted if path not in compiled]
    CACHE.mkdir(parents=True, exist_ok=True)
    stale = [compiled[path] for path in wanted if path in compiled and not cache_entry(compiled[path]).exists()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults += [fault for found in pool.map(tidy_faults, units_of(stale)) for fault in found]

    print(*faults, sep="\n")
    clean = python_clean and formatted and not faults
    print(f"lint: {len(sources)} files, {len(stale)} not cached, {'clean' if clean else 'FAULTS'}")
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
