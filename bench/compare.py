"""Time Stagekey and its peers in one run, and print a Markdown table of the ratios.

    bench/run compare WEIGHTS [--cases 1080p 1440x1080@0.3 ...] [--modes fast exact avx2] [--threads 2]

`fast` meets the fastest peer, `exact` the fastest f32 peer, and `avx2` the fastest f32 peer held to AVX2.
"""

import argparse
import functools
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent

NAMED_CASES = {
    "480p": "640x480@1",
    "720p": "1280x720@0.375",
    "1080p": "1920x1080@0.25",
    "4k": "3840x2160@0.125",
    "portrait": "1080x1350@0.35",
    "odd": "1366x766@0.33",
}
MODE_OPTIONS = {"fast": [], "exact": ["--precision", "exact"], "avx2": ["--precision", "exact", "--simd", "AVX2"]}


@dataclass(frozen=True)
class Case:
    size: str
    ratio: str

    def options(self, threads: int) -> list[str]:
        return ["--size", self.size, "--ratio", self.ratio, "--threads", str(threads)]


def parse_case(name: str) -> Case:
    if match := re.fullmatch(r"(\d+x\d+)@([\d.]+)", NAMED_CASES.get(name, name)):
        return Case(*match.groups())
    raise argparse.ArgumentTypeError(f"{name} is neither WxH@RATIO nor one of {', '.join(NAMED_CASES)}")


def run_json(command: list[str], variables: dict[str, str]) -> dict[str, float]:
    finished = subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE)
    if finished.returncode != 0:
        sys.exit(f"failed: {' '.join(command)}")
    result: dict[str, float] = json.loads(finished.stdout)
    return result


def cpu_field(name: str) -> str:
    match = re.search(rf"^{name}\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else ""


@functools.cache
def time_peers(weights: str, case: Case, threads: int, capped: bool) -> dict[str, float]:
    command = [sys.executable, str(BENCH / "peers.py"), "cpu", weights, *case.options(threads)]
    times = run_json(command, {"ONEDNN_MAX_CPU_ISA": "AVX2"} if capped else {})
    if capped:
        del times["onnxruntime"]  # It has no such cap.
    return times


def table_row(weights: str, case: Case, threads: int, mode: str) -> str:
    peers = time_peers(weights, case, threads, mode == "avx2" and "avx512f" in cpu_field("flags").split())
    peer_ms, peer = min((ms, name) for name, ms in peers.items() if mode == "fast" or "bf16" not in name)
    command = [str(BENCH.parent / "run"), "bench", "--json", "--model", weights, *case.options(threads)]
    ours = run_json([*command, *MODE_OPTIONS[mode]], {})
    median, p99 = ours["median_ms"], ours["p99_ms"]
    return (
        f"| {case.size}, {case.ratio} | {mode} | {median:.1f} | {p99:.1f} "
        f"| {peer} | {peer_ms:.1f} | {peer_ms / median:.2f}x |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("weights", help="a MobileNetV3 .pth file")
    parser.add_argument(
        "--cases",
        nargs="+",
        type=parse_case,
        default=[parse_case(name) for name in NAMED_CASES],
        help=f"WxH@RATIO, or any of {', '.join(NAMED_CASES)} (default: all of these)",
    )
    parser.add_argument("--modes", nargs="+", choices=MODE_OPTIONS, default=["fast"])
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    print(f"{cpu_field('model name')}, {args.threads} threads, milliseconds a frame\n")
    print("| Size, ratio | Mode | Stagekey median | Stagekey p99 | Fastest peer | Peer median | Speed-up |")
    print("|---|---|---|---|---|---|---|", flush=True)
    for case in args.cases:
        for mode in args.modes:
            print(table_row(args.weights, case, args.threads, mode), flush=True)


if __name__ == "__main__":
    main()
