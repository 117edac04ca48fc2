"""Builds, tests and times the CUDA back end, in the folder that make-gpu-folder lays out.

It also times training on 1 to 16 CPU threads, since such a machine tends to have many cores.
It uses only the standard library, since the GPU's machine may have nothing else.
"""

import argparse
import gzip
import json
import lzma
import os
import subprocess
import sys
from array import array
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "work"
COMPOSED = "0.7*rbf(gamma=0.02) + 0.3*poly(degree=2, gamma=0.01, coef0=1)"
# The data, the kernel, svm-train's -s, and C.
FITS = {
    "a9a": ("a9a", "rbf(gamma=0.05)", 0, 1),
    "letter": ("letter", "rbf(gamma=4)", 0, 16),
    "cadata": ("cadata", "rbf(gamma=2)", 3, 4),
    "reuters": ("reuters", "rbf(gamma=1)", 0, 4),
    "fashion": ("fashion", "rbf(gamma=0.02)", 0, 10),
    "fashion, rbf + poly": ("fashion", COMPOSED, 0, 10),
    "covtype": ("covtype", "rbf(gamma=32)", 0, 32),
}
TILES = [("fashion", "rbf(gamma=0.02)"), ("fashion", COMPOSED), ("covtype", "rbf(gamma=32)")]
CORES = len(os.sched_getaffinity(0))
THREAD_COUNTS = [count for count in (1, 2, 4, 8, 16) if count <= CORES]
# All of covtype is left out, since it would take too long on one thread.
THREAD_FITS = ["a9a", "letter", "cadata", "reuters", "fashion"]


def unpack(name: str, part: str) -> None:
    """Writes the raw arrays that gpu_bench reads."""
    arrays: dict[str, array[Any]] = {}
    if name == "fashion":
        stem = ROOT / "data" / ("train" if part == "train" else "t10k")
        images = gzip.decompress(Path(f"{stem}-images-idx3-ubyte.gz").read_bytes())
        labels = gzip.decompress(Path(f"{stem}-labels-idx1-ubyte.gz").read_bytes())
        arrays = {"pixels": array("B", images[16:]), "labels": array("d", list(labels[8:]))}
    else:
        arrays = {"labels": array("d"), "offsets": array("q", [0])}
        arrays |= {"indices": array("i"), "values": array("d")}
        with lzma.open(ROOT / "data" / f"{name}.{part}.xz", "rt") as lines:
            for line in lines:
                words = line.replace(":", " ").split()
                arrays["labels"].append(float(words[0]))
                arrays["indices"].extend(int(word) - 1 for word in words[1::2])
                arrays["values"].extend(map(float, words[2::2]))
                arrays["offsets"].append(len(arrays["values"]))
    folder = WORK / name / part
    folder.mkdir(parents=True, exist_ok=True)
    for file, values in arrays.items():
        (folder / file).write_bytes(values)


def prepare() -> None:
    tables = [
        (name, part) for name in {fit[0] for fit in FITS.values()} for part in ("train", "test")
    ]
    with ProcessPoolExecutor() as pool:
        unpacked = [pool.submit(unpack, *table) for table in tables]
        subprocess.run(
            ["cmake", "-S", ROOT / "bench/gpu", "-B", WORK, "--log-level=WARNING"], check=True
        )
        subprocess.run(["cmake", "--build", WORK, "--parallel"], check=True)
        for done in unpacked:
            done.result()
    folders = [WORK, ROOT / "lib", os.environ.get("LD_LIBRARY_PATH")]
    os.environ["LD_LIBRARY_PATH"] = ":".join(str(folder) for folder in folders if folder)


def measure(*command: Any) -> Any:
    return json.loads(subprocess.check_output([str(word) for word in command]))


def time_fit(title: str, device: str, threads: int = CORES) -> Any:
    name, *options = FITS[title]
    return measure(ROOT / "bin/gpu_bench", device, WORK / name, *options, threads)


def report_tiles() -> None:
    yardstick = measure(WORK / "sgemm_rate")
    print(f"\ncuBLAS sgemm: {yardstick / 1e12:.1f} TFLOP/s\n")
    print("| Tiles | Kernel | Billion entries a second | Share of sgemm |\n|---|---|--:|--:|")
    for name, kernel in TILES:
        found = measure(ROOT / "bin/gpu_bench", "tiles", WORK / name, kernel)
        rate = found["entries_per_second"]
        share = 2 * found["features"] * rate / yardstick
        print(f"| {name} | `{kernel}` | {rate / 1e9:.1f} | {share:.0%} |", flush=True)


def report_fits() -> list[str]:
    """Returns the workloads on which the GPU's model is not the CPU's."""
    print(f"\nSeconds, against {CORES} CPU cores:\n")
    print(
        "| Workload | Train | First fit | CPU | Predict | CPU | Objectives differ | Score | CPU |"
    )
    print("|---|" + "--:|" * 8)
    wrong = []
    for title in FITS:
        gpu, cpu = time_fit(title, "cuda"), time_fit(title, "cpu")
        difference = abs(gpu["objective"] / cpu["objective"] - 1)
        times = (gpu["train"], gpu["first"], cpu["train"], gpu["predict"], cpu["predict"])
        cells = [title, *(f"{time:.3g}" for time in times), f"{difference:.0e}"]
        print(f"| {' | '.join(cells)} | {gpu['score']:.4f} | {cpu['score']:.4f} |", flush=True)
        if not (difference < 1e-4 and gpu["agreement"] > 0.999 and gpu["warnings"] == 0):
            wrong.append(f"{title}: {gpu}")
    return wrong


def report_threads() -> None:
    print("\nSeconds to train on so many CPU threads, and the gain over one thread:\n")
    print(f"| Workload | {' | '.join(map(str, THREAD_COUNTS))} |")
    print("|---|" + "--:|" * len(THREAD_COUNTS))
    for title in THREAD_FITS:
        times = [time_fit(title, "cpu", count)["train"] for count in THREAD_COUNTS]
        cells = [f"{time:.3g} ({times[0] / time:.1f}x)" for time in times]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    prepare()
    tests = [str(ROOT / "bin/gramian_device_tests"), "--gtest_brief=1"]
    subprocess.run(tests, env=os.environ | {"GRAMIAN_TEST_CUDA": "1"}, check=True)
    report_tiles()
    wrong = report_fits()
    report_threads()
    if wrong:
        sys.exit("The GPU disagrees with the CPU on\n" + "\n".join(wrong))
    print("\nAll checks passed.")


if __name__ == "__main__":
    main()
