"""Time and peak memory of each command and public function, on a usual input and on ten times that.

Run it as `python -m benchmarks.interfaces`, on Linux or macOS.
"""

import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

EYES = "--eyes-a {eyes} --eyes-b {eyes}"
KMC = "--filters 160 --patches 40000 --iterations 5"
LOAD = (
    "faces = dvl.load_faces('faces.npz'); everyone = np.arange(len(faces)); model = dvl.load_model('run'); "
)
PAIRS = "pairs = np.random.default_rng(0).integers(len(faces), size=({scale} * 100_000, 2)); "
# A command, or Python whose last statement is timed. In this order, each finds the files that it needs.
ROWS = {
    "dvl --help": "--help",
    "dvl summary": "summary",
    "dvl gradcheck": "gradcheck",
    "dvl doctor": "doctor",
    "dvl prepare, 1,500 JPEGs": "prepare faces.csv --out faces.npz",
    "dvl train, those faces, 200 steps": "train --data faces.npz --max-steps 200 --out run",
    "dvl train --topology identification, the same": "train --topology identification --data faces.npz --max-steps 200",
    "dvl evaluate, those faces": "evaluate run --data faces.npz",
    "dvl verify, 5 megapixels": f"verify large.jpg large.jpg --model run {EYES}",
    "dvl explain, 5 megapixels": f"explain large.jpg large.jpg --model run {EYES}",
    "dvl metrics, 1 million scores": "metrics scores.csv",
    "dvl kmc train, 8 people, 160 filters": f"kmc train --data faces.csv --people {{people}} {KMC} --out kmc",
    "dvl kmc identify, 5 megapixels": "kmc identify large.jpg --model kmc --eyes {eyes}",
    "load_faces, prepared": "pass; dvl.load_faces('faces.npz')",
    "render_faces, 1,000": "pass; dvl.render_faces([10] * {scale} * 100)",
    "split_faces, require_distinct": LOAD + "dvl.split_faces(dvl.require_distinct(faces))",
    "draw_pairs, 3,000 pairs": LOAD + "dvl.draw_pairs(faces.people, everyone, at_most=3000 * {scale})",
    "model.score, 1,000 pairs, 8 modes": LOAD + "a = faces.faces[: {scale} * 1000]; model.score(a, a[::-1])",
    "model.score_pairs, 100,000, 1 mode": LOAD + PAIRS + "model.score_pairs(faces.faces, pairs, modes=1)",
    "pixel_scores, 100,000": LOAD + PAIRS + "dvl.pixel_scores(faces.faces, pairs)",
    "measure, 100,000": LOAD
    + PAIRS
    + "dvl.measure(dvl.Scores(np.sin(pairs @ [1.1, 0.7]), pairs[:, 0] % 9 == 0, faces.people[pairs]))",
    "explain.dead_filters, 700 pairs": LOAD
    + "dvl.explain.dead_filters(model, faces.faces[: {scale} * 1400].reshape(-1, 2, 39, 31))",
}


def write_inputs(folder: Path, scale: int) -> str:
    """Returns the eyes of the large photograph."""
    import numpy as np

    import dvl
    from dvl.faces.rendering import render
    from dvl.parallel import parallel_map

    def write(number: int) -> tuple[Path, str, tuple[float, ...]]:
        picture, eyes = render(0, *divmod(number, 10))
        picture.save(folder / f"{number}.jpg")
        return folder / f"{number}.jpg", str(number // 10), eyes

    dvl.write_manifest(folder / "faces.csv", list(parallel_map(write, range(1500 * scale))))
    (picture, eyes), zoom = render(0, 0, 0), (5e6 * scale / 128 / 160) ** 0.5
    picture.resize((round(128 * zoom), round(160 * zoom))).save(folder / "large.jpg")
    random = np.random.default_rng(0)
    with open(folder / "scores.csv", "w") as file:
        file.write(
            "probe_template_id,probe_subject_id,probe_key,bio_ref_template_id,bio_ref_subject_id,score\n"
        )
        for _ in range(10 * scale):
            first, second = random.integers(1000, size=(2, 100_000))
            second[::10] = first[::10]
            rows = zip(
                first.tolist(),
                second.tolist(),
                (random.normal(size=100_000) + 3 * (first == second)).tolist(),
            )
            file.writelines(f"{a}/1.jpg,{a},{a}/1.jpg,{b}/2.jpg,{b},{score}\n" for a, b, score in rows)
    return ",".join(f"{zoom * value:.0f}" for value in eyes)


def measure(row: str, folder: Path) -> str:
    """The memory is that of the largest process; workers share most of theirs with it."""
    setup, is_python, call = row.rpartition("; ")
    program = f"import time, numpy as np, dvl; {setup}; start = time.perf_counter(); {call}; print(time.perf_counter() - start)"
    arguments = ["-c", program] if is_python else ["-m", "dvl", *shlex.split(row)]
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1) or b"Traceback" in output:
        raise SystemExit(output.decode())
    seconds = float(output.split()[-1]) if is_python else time.perf_counter() - start
    return f"{seconds:.2f} s, {usage.ru_maxrss / (1e6 if sys.platform == 'darwin' else 1e3):,.0f} MB"


if __name__ == "__main__":
    with TemporaryDirectory() as small, TemporaryDirectory() as large:
        folders, scales = (Path(small), Path(large)), (1, 10)
        with ProcessPoolExecutor(1) as pool:  # this process stays small, since its children inherit its peak
            inputs = list(zip(folders, scales, pool.map(write_inputs, folders, scales)))
        print("| | Usual | Ten times |\n| --- | --- | --- |")
        for name, row in ROWS.items():
            sized = inputs if "," in name else inputs[:1]
            cells = [
                measure(row.format(scale=scale, people=8 * scale, eyes=eyes), folder)
                for folder, scale, eyes in sized
            ]
            print(f"| {name} | {' | '.join([*cells, ''][:2])} |", flush=True)
