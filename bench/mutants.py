#!/usr/bin/env python3
"""Plant one-line faults in the kernels of some probes, probe each, and list those that pass.

The exit code is 1 if a mutant passes that is not listed as equivalent, or a listed one is caught or gone.

A mutant drops a barrier, moves a bound by one, shortens a local array, makes an atomic plain, narrows a type or
swaps an operator. A change that does not compile is no mutant. The zoo gives some 300, at a few seconds each.

A mutant is equivalent if it is as right as the kernel for all that the manifest declares. equivalent_mutants.tsv
lists those, each by its kernel, its file and the text of its line, with a model-labelled reason.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml
from common import BINARY, ROOT

# Comments, literals and directives come first, so that nothing inside them is a token.
TOKEN = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\#\s*(?!\s|define)[^\n]*
                       |\.?\d(?:[eEpP][+-]|[\w.])*|\w+|<<=?|>>=?|&&|\|\||\+\+|--|->|[-+*/%&|^<>=!]=|\S""",
                   re.DOTALL | re.VERBOSE)
TYPE = re.compile(r"(u?(char|short|int|long)|float|double|half)\d*|\w+_t|void|bool|unsigned|const|return|T")
BARRIERS = {"barrier", "work_group_barrier", "sub_group_barrier", "__syncthreads", "__syncwarp"}
BOUNDS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
OPERATORS = {"+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "&&": "||", "||": "&&", "==": "!=", "!=": "==",
             "+=": "=", "-=": "+=", "*=": "+=", "|=": "&=", "&=": "|=", "&": "|", "|": "&", "<<": ">>", ">>": "<<"}
FUNCTIONS = {"min": "max", "max": "min", "fmin": "fmax", "fmax": "fmin", "fminf": "fmaxf", "fmaxf": "fminf"}
NARROWER = {"double": "float", "float": "half", "long": "int", "ulong": "uint", "size_t": "int", "int": "short",
            "uint": "ushort", "unsigned": "unsigned short", "short": "char", "ushort": "uchar",
            "int64_t": "int", "uint64_t": "unsigned", "int32_t": "short", "uint32_t": "unsigned short"}
ATOMIC = re.compile(r"atom(?:ic)?_?(add|sub|inc|dec|min|max|and|or|xor)", re.IGNORECASE)
PLAIN = {"add": "((*({0}) += ({1})) - ({1}))", "sub": "((*({0}) -= ({1})) + ({1}))", "inc": "(*({0}))++",
         "dec": "(*({0}))--", "min": "(*({0}) = min(*({0}), {1}))", "max": "(*({0}) = max(*({0}), {1}))",
         "and": "(*({0}) &= ({1}))", "or": "(*({0}) |= ({1}))", "xor": "(*({0}) ^= ({1}))"}

EXPECTED = {"caught", "equivalent", "no mutant"}

Edit = tuple[int, int, str]  # the start and end of a stretch of a source, and what takes its place
Key = tuple[str, str, str]  # the kernel, the file from its manifest's folder, and Mutant.change


@dataclass
class Mutant:
    line: int
    change: str  # "if (i {< -> <=} n) return;", with " #2" after it for the second such line
    source: str


def arguments_of(source: str, tokens: list[re.Match[str]], name: int) -> tuple[list[str], int]:
    """Those of the call whose name is this token, and where the call ends."""
    arguments, start, depth = [], tokens[name + 1].end(), 0
    for token in tokens[name + 1:]:
        depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
        if depth == 0 or (depth == 1 and token[0] == ","):
            arguments.append(source[start:token.start()].strip())
            start = token.end()
        if depth == 0:
            break
    return arguments, start


def edits_of(source: str) -> Iterator[Edit]:
    tokens = [token for token in TOKEN.finditer(source) if not token[0].startswith(("//", "/*"))]
    words = [token[0] for token in tokens] + [""]
    depth, statement = 0, 0
    for at, token in enumerate(tokens):
        word, before, after = words[at], words[at - 1], words[at + 1]
        depth += (word == "{") - (word == "}")
        if word in ("{", "}", ";"):
            statement = at + 1
        so_far = words[statement:at]
        is_binary = bool(re.fullmatch(r"[\w.]+|[])]", before)) and not TYPE.fullmatch(before)
        if after == "(" and word in BARRIERS:
            yield token.start(), arguments_of(source, tokens, at)[1], "(void)0"
        elif after == "(" and (atomic := ATOMIC.fullmatch(word)):
            arguments, end = arguments_of(source, tokens, at)
            yield token.start(), end, PLAIN[atomic[1].lower()].format(*arguments, "1")
        elif after == "(" and word in FUNCTIONS:
            yield *token.span(), FUNCTIONS[word]
        elif is_binary and (word in BOUNDS or word in OPERATORS):
            yield *token.span(), BOUNDS.get(word) or OPERATORS[word]
        elif word.isdigit() and before == "=" and after == ";" and "for" in so_far:
            yield *token.span(), str(int(word) + 1)
        elif word == "]" and "=" not in so_far and {"local", "__local", "__shared__"} & set(so_far):
            yield *token.span(), " - 1]"
        # Another type of a parameter or a pointee is only a wrong signature.
        elif depth > 0 and word in NARROWER and after != "*" and not TYPE.fullmatch(after):
            yield *token.span(), NARROWER[word]


def mutants_of(source: str) -> Iterator[Mutant]:
    seen: Counter[str] = Counter()
    for start, end, new in edits_of(source):
        left = source[source.rfind("\n", 0, start) + 1:start]
        right = source[end:].partition("\n")[0].partition("//")[0]
        change = " ".join(f"{left}{{{source[start:end]} -> {new.strip()}}}{right}".split())
        seen[change] += 1
        yield Mutant(source.count("\n", 0, start) + 1, change + (f" #{seen[change]}" if seen[change] > 1 else ""),
                     source[:start] + new + source[end:])


def sources_of(manifest: Path, named: str | dict[str, str]) -> list[Path]:
    """With what they include in quotes."""
    names = [named] if isinstance(named, str) else named.values()
    sources = [Path(os.path.normpath(manifest.parent / name)) for name in dict.fromkeys(names)
               if not name.endswith((".ptx", ".cubin"))]
    for source in sources:
        for name in re.findall(r'#\s*include\s*"([^"]+)"', source.read_text()):
            places = [Path(os.path.normpath(folder / name)) for folder in (source.parent, manifest.parent)]
            sources += [place for place in places if place.is_file()][:1] if not set(places) & set(sources) else []
    return sources


def mirror(root: Path, files: list[Path]) -> None:
    """Makes `root` look like the whole file system, with copies of these files and links to all others."""
    folders = {folder for file in files for folder in file.parents}
    for folder in sorted(folders):
        (root / folder.relative_to("/")).mkdir(exist_ok=True)
        for entry in folder.iterdir() if os.access(folder, os.R_OK) else []:
            if entry not in folders and entry not in files:
                (root / entry.relative_to("/")).symlink_to(entry)
    for file in files:
        (root / file.relative_to("/")).write_bytes(file.read_bytes())


def objections(manifest: Path, args: argparse.Namespace) -> list[str]:
    """What keeps the probe from passing, its timing aside."""
    done = subprocess.run([args.binary, "probe", manifest, "--backend", args.backend, "--deadline", args.deadline,
                           "--seed", args.seed, "--build", "0", "--format", "json"],
                          capture_output=True, text=True, check=False)
    rows = json.loads(done.stdout)["rows"] if done.returncode <= 2 and done.stdout else []
    if not rows:
        return [f"not run: {done.stderr.strip()}"]
    return list(rows[0]["findings"]) + ["unchecked"] * ("why_unsanitized" in rows[0])


def judge(manifest: Path, equivalent: dict[Key, str], args: argparse.Namespace) -> Counter[str]:
    content = yaml.safe_load(manifest.read_text())
    if args.backend not in content:
        raise SystemExit(f"{manifest} has no {args.backend} source")
    kernel, sources = content["kernel"], sources_of(manifest, content[args.backend])
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        mirror(Path(scratch), [manifest, *sources])
        copy = scratch / manifest.relative_to("/")
        if faults := objections(copy, args):
            raise SystemExit(f"{manifest} does not pass as it is: {', '.join(faults)}")
        for source in sources:
            name, original = os.path.relpath(source, manifest.parent), source.read_text()
            unmet = {key[2] for key in equivalent if key[:2] == (kernel, name)}
            for mutant in mutants_of(original):
                is_listed = mutant.change in unmet
                unmet.discard(mutant.change)
                if args.only not in mutant.change:
                    continue
                (scratch / source.relative_to("/")).write_text(mutant.source)
                faults = objections(copy, args)
                if "compile-error" in faults:
                    outcome = "listed, but gone" if is_listed else "no mutant"
                elif faults and faults[0].startswith("not run"):
                    outcome = "not run"
                elif faults:
                    outcome = "listed, but caught" if is_listed else "caught"
                else:
                    outcome = "equivalent" if is_listed else "SURVIVED"
                tally[outcome] += 1
                if args.verbose or outcome not in EXPECTED:
                    print(outcome, f"line {mutant.line}", kernel, name, mutant.change, *faults, sep="\t", flush=True)
            (scratch / source.relative_to("/")).write_text(original)
            for change in sorted(unmet):
                tally["listed, but gone"] += 1
                print("listed, but gone", "", kernel, name, change, sep="\t", flush=True)
    return tally


def read_equivalent(path: Path) -> dict[Key, str]:
    listed = {}
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        fields = line.split("\t")
        if len(fields) != 4 or not all(field.strip() for field in fields):
            raise SystemExit(f"{path}:{number}: expected a kernel, a file, a change and a reason, with tabs between")
        listed[fields[0], fields[1], fields[2]] = fields[3]
    return listed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", type=Path, nargs="+", help="of kernels that pass")
    parser.add_argument("--backend", choices=["cuda", "opencl"], default="opencl")
    parser.add_argument("--equivalent", type=Path, default=ROOT / "bench/equivalent_mutants.tsv",
                        help="the mutants that no probe could catch, and why")
    parser.add_argument("--only", default="", metavar="TEXT", help="just the mutants whose change has this text")
    parser.add_argument("--deadline", default="1", metavar="SECONDS", help="of one launch")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--verbose", action="store_true", help="list every mutant")
    args = parser.parse_args()
    is_as_expected = True
    try:
        equivalent = read_equivalent(args.equivalent)
        for manifest in args.manifests:
            tally = judge(manifest.resolve(), equivalent, args)
            print(f"{manifest}:", ", ".join(f"{count} {outcome}" for outcome, count in sorted(tally.items())),
                  flush=True)
            is_as_expected &= set(tally) <= EXPECTED
    except (OSError, UnicodeError, yaml.YAMLError) as error:
        raise SystemExit(error) from error
    return 0 if is_as_expected else 1


if __name__ == "__main__":
    raise SystemExit(main())
