"""Check that Stagekey and the peers run the same network, so that comparing their speed is fair.

    bench/run agreement WEIGHTS CLIP [--frames 20] [--ratio 0.25]

Both matte a lossless RGB copy of the clip. It fails if their alphas differ by a MAD (1000 x the mean absolute
difference) of more than 0.02, with the peers' alpha rounded to the bit depth of Stagekey's file.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from peers import load_network

LIMIT = 0.02
SAMPLE_TYPES = {"rgb24": "u1", "gray": "u1", "gray16le": "<u2"}


def output_of(*command: str | Path) -> bytes:
    return subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout


def read_frames(file: Path, pixel_format: str | None = None) -> np.ndarray:
    """Frames x height x width x channels, by default in the file's own pixel format."""
    probe = output_of("ffprobe", "-v", "error", "-select_streams", "v:0", "-show_streams", "-of", "json", file)
    stream = json.loads(probe)["streams"][0]
    layout: str = pixel_format or stream["pix_fmt"]
    options = ["-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", layout]
    samples = np.frombuffer(output_of("ffmpeg", "-v", "error", "-i", file, *options, "-"), SAMPLE_TYPES[layout])
    return samples.reshape(-1, stream["height"], stream["width"], 3 if layout == "rgb24" else 1)


def frame_mads(weights: str, ratio: float, frames: np.ndarray, alphas: np.ndarray) -> list[float]:
    network, white = load_network(weights, ratio), np.iinfo(alphas.dtype).max
    states: list[torch.Tensor] = []
    mads = []
    for frame, ours in zip(frames, alphas, strict=True):
        _, alpha, *states = network(torch.from_numpy(frame / np.float32(255)).permute(2, 0, 1)[None], *states)
        theirs = np.rint(alpha[0, 0].numpy() * white)
        mads.append(1000 * float(np.abs(theirs - ours[..., 0]).mean()) / white)
    return mads


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("weights", help="a MobileNetV3 .pth file")
    parser.add_argument("clip", type=Path)
    parser.add_argument("--frames", type=int, default=20)
    parser.add_argument("--ratio", type=float, default=0.25)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        lossless, alpha = Path(folder, "rgb.mkv"), Path(folder, "alpha.mkv")
        options = ["-an", "-frames:v", str(args.frames), "-c:v", "ffv1", "-pix_fmt", "bgr0"]
        output_of("ffmpeg", "-v", "error", "-i", args.clip.resolve(), *options, lossless)
        options = ["--method", "rvm", "--precision", "exact", "--model", args.weights, "--ratio", str(args.ratio)]
        output_of(Path(__file__).resolve().parents[1] / "run", "matte", lossless, "--alpha", alpha, "--quiet", *options)
        mads = frame_mads(args.weights, args.ratio, read_frames(lossless, "rgb24"), read_frames(alpha))
    mad = sum(mads) / len(mads)
    print(f"MAD {mad:.5f} over {len(mads)} frames, worst frame {max(mads):.5f}, limit {LIMIT}")
    sys.exit(0 if mad <= LIMIT else 1)


if __name__ == "__main__":
    main()
