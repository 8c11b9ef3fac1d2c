#!/usr/bin/env python3
"""Checks formatting, the layering of core, clang-tidy, flake8 and mypy. Run it as `./dev lint [PATH...]`.

clang-tidy spends most of its time parsing library headers, so files with the same flags are checked as one
unit. Those that do not compile in company are tried again, apart from any that had the same error, such as
the redefinition of one name. A clean result is cached under the content of the file and of our headers
that the preprocessor reads for it.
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
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "circlet" / "lint"
JUDGE = ROOT / "tests" / "judge"
# The first version that does not run its checks on those headers too, which would double the time.
TIDY = "clang-tidy-22"
FILES_PER_UNIT = 32
UNCOMPILED = "[clang-diagnostic-error]"
# An error or a finding, with its notes.
REPORT = re.compile(r"^(\S+?):\d+:\d+: (?:error|warning): (.*)(?:\n(?!\S+ (?:error|warning): ).*)*", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    moc_folders: tuple[str, ...]
    precompiled_header: str | None
    reads: frozenset[Path]


def sources_under(paths: list[str]) -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout.split("\0")
    return sorted({ROOT / name for name in names if name.endswith((".cpp", ".h", ".py")) and (ROOT / name).exists()})


def files_read_by(files: list[Path]) -> dict[Path, frozenset[Path]]:
    """Each file and the headers of ours that it includes. Libraries are not looked for, which makes it quick."""
    command = ["g++", "-MM", "-MG", "-MTfile", "-w", "-nostdinc", "-I.", "-Ibuild/generated", "-xc++"]
    names = [str(path.relative_to(ROOT)) for path in files]
    output = subprocess.check_output(command + names, cwd=ROOT, text=True) if names else ""
    rules = [shlex.split(rule)[1:] for rule in output.replace("\\\n", "").splitlines()]
    return {ROOT / rule[0]: frozenset(ROOT / name for name in rule if (ROOT / name).exists()) for rule in rules}


@functools.cache
def modules_open_to(module: str) -> frozenset[str]:
    uses = re.search(r"USES ([a-z ]+)", (ROOT / "core" / module / "CMakeLists.txt").read_text())
    return frozenset({module}).union(*map(modules_open_to, uses.group(1).split() if uses else []))


def layering_faults(path: Path, reads: frozenset[Path]) -> list[str]:
    """Linking enforces the same arrows, but misses code that lives in headers."""
    top, module = path.relative_to(ROOT).parts[:2]
    views = ["views"] if module == "gui" else []
    by_top = {"views": ["core", "views"], "app": ["core", f"app/{module}", *views], "tests": ["."]}
    allowed = [f"core/{name}" for name in modules_open_to(module)] if top == "core" else by_top.get(top, ["core"])
    folders = [base / folder for base in (ROOT, BUILD / "generated") for folder in allowed]
    return [f"{path.relative_to(ROOT)}: may not include {header.relative_to(ROOT)}"
            for header in sorted(reads - {path}) if not any(map(header.is_relative_to, folders))]


@functools.cache
def content_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def cache_entry(source: Source) -> Path:
    parts = [TIDY, content_hash(ROOT / ".clang-tidy"), " ".join(source.flags).replace(str(ROOT), "")]
    parts += sorted(map(content_hash, source.reads))
    return CACHE / hashlib.sha256("\n".join(parts).encode()).hexdigest()


def compiled_sources(reads: dict[Path, frozenset[Path]]) -> dict[Path, Source]:
    """Keeps the flags that decide what the code means."""
    sources = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags = [word for word in words if word.startswith(("-D", "-I", "-isystem", "-std", "-fPIC"))]
        moc = tuple(flag for flag in flags if "_autogen" in flag)
        path = Path(entry["file"])
        precompiled = words[words.index("-include") + 1] if "-include" in words else None
        shared = tuple(flag for flag in flags if flag not in moc)
        if path in reads:
            sources[path] = Source(path, shared, moc, precompiled, reads[path])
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
    if len(unit) == 1 and status != 0:
        return [output]
    reports = list(REPORT.finditer(output))
    errors: dict[Source, set[str]] = {}
    unexplained = status != 0 and not reports
    for report in (report for report in reports if UNCOMPILED in report[2]):
        # An error in a template names the file that caused it further down.
        named = [source for source in unit if f"{source.path}:" in report[0]]
        unexplained |= not named
        for source in named[-1:]:
            errors.setdefault(source, set()).add(report[2])
    if unexplained or len(errors) == len(unit):
        return tidy_faults(unit[::2]) + tidy_faults(unit[1::2])

    retried = {source.path for source in errors}
    findings = [report for report in reports if Path(report[1]) not in retried and UNCOMPILED not in report[2]]
    for source in unit:
        if source not in errors and not source.reads & {Path(report[1]) for report in findings}:
            cache_entry(source).touch()
    return [report[0] for report in findings] + [fault for again in units_of(errors) for fault in tidy_faults(again)]


def units_of(errors: dict[Source, set[str]]) -> list[list[Source]]:
    units: list[list[Source]] = []
    for source in errors:
        for unit in units:
            if len(unit) < FILES_PER_UNIT and all(
                    other.flags == source.flags and not errors[other] & errors[source] for other in unit):
                unit.append(source)
                break
        else:
            units.append([source])
    return sorted(units, key=len, reverse=True)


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
    reads = files_read_by(files)
    faults = [fault for path in files for fault in layering_faults(path, reads[path])]

    compiled = compiled_sources(reads)
    faults += [f"{path}: no target compiles it" for path in files if path.suffix == ".cpp" and path not in compiled]
    CACHE.mkdir(parents=True, exist_ok=True)
    stale: dict[Source, set[str]] = {source: set() for source in compiled.values() if not cache_entry(source).exists()}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults += [fault for found in pool.map(tidy_faults, units_of(stale)) for fault in found]

    print(*faults, sep="\n")
    clean = python_clean and formatted and not faults
    print(f"lint: {len(sources)} files, {len(stale)} not cached, {'clean' if clean else 'FAULTS'}")
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
