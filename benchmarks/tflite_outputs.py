"""Run the shipped .tflite files with nothing of ours: python benchmarks/tflite_outputs.py PACKAGE FILE.npz

The first run writes the outputs. A later one, with another interpreter's package, must give the same.
"""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np

_MOST_MEAN_STEPS = 0.5


def main(package: str, saved: Path) -> None:
    outputs = {}
    for path in sorted(Path(__file__).parents[1].glob("models/edgeiris_models/weights/*.tflite")):
        interpreter = import_module(f"{package}.interpreter").Interpreter(str(path))
        interpreter.allocate_tensors()
        (source,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
        assert all(np.issubdtype(each["dtype"], np.integer) for each in interpreter.get_tensor_details())
        y, x = np.indices(source["shape"][1:3]) - source["shape"][1] / 2
        rings = 60 * np.cos(np.hypot(x, y) / 6) + 20 * np.sin(x * y / 40)
        interpreter.set_tensor(source["index"], rings.astype(np.int8)[None, ..., None])
        interpreter.invoke()
        outputs[path.stem] = interpreter.get_tensor(result["index"]).astype(int)
    if not saved.exists():
        np.savez(saved, locator=outputs["locator"], encoder=outputs["encoder"])
        return
    for name, expected in np.load(saved).items():
        steps = np.abs(outputs[name] - expected)
        print(
            f"{name} under {package}: {steps.mean():.3f} steps from the saved outputs on average, {steps.max()} at most"
        )
        assert steps.mean() < _MOST_MEAN_STEPS < expected.std()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
