"""Score every matting method on a folder of colour and depth clips, and print Markdown tables.

Each case is a folder with color.mp4, depth.mkv, camera.json, the true alpha.mkv and perhaps options.txt.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path

METHODS = ("rvm", "depth", "bsf", "auto")
MEASURES = {"mad": "MAD", "mse": "MSE", "grad": "Grad", "conn": "Conn", "dtssd": "dtSSD"}
Scores = dict[str, float]


def score(program: Path, case: Path, method: str) -> Scores:
    flags: list[str | Path] = []
    if method != "rvm":
        flags = ["--depth", case / "depth.mkv", "--intrinsics", case / "camera.json"]
        if (options := case / "options.txt").exists():
            flags += shlex.split(options.read_text(encoding="utf-8-sig"))
    with tempfile.TemporaryDirectory() as folder:
        alpha = Path(folder, "alpha.mkv")
        matte = [program, "matte", case / "color.mp4", "--method", method, "--alpha", alpha, "--quiet", *flags]
        subprocess.run(matte, check=True, stdout=subprocess.DEVNULL)
        result = json.loads(subprocess.check_output([program, "eval", alpha, case / "alpha.mkv", "--json", "--quiet"]))
    return {measure: result[measure] for measure in MEASURES}


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(cells: list[str]) -> None:
    print_row(cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="the folder of cases")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build/release/bin/stagekey")
    args = parser.parse_args()
    cases = sorted(truth.parent for truth in args.cases.resolve().glob("*/alpha.mkv"))
    if not cases:
        parser.error(f"no folder in {args.cases} has an alpha.mkv")

    results: dict[str, list[Scores]] = {method: [] for method in args.methods}
    print_heading(["MAD (dtSSD)", *(f"`{method}`" for method in results)])
    for case in cases:
        for method, scores in results.items():
            scores.append(score(args.program, case, method))
        print_row([case.name, *(f"{scores[-1]['mad']:.2f} ({scores[-1]['dtssd']:.2f})" for scores in results.values())])
    print()
    print_heading(["Mean", *(f"`{method}`" for method in results)])
    for measure, title in MEASURES.items():
        means = (statistics.fmean(one[measure] for one in scores) for scores in results.values())
        print_row([title, *(f"{mean:.2f}" for mean in means)])


if __name__ == "__main__":
    main()
